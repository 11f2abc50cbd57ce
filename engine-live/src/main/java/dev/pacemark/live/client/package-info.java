/** Sends a request plan on schedule, and calls the control endpoints of a server. */
@NullMarked
package dev.pacemark.live.client;

import org.jspecify.annotations.NullMarked;
