/** A non-blocking, single-threaded HTTP/1.1 client for one server. */
@NullMarked
package dev.pacemark.live.http;

import org.jspecify.annotations.NullMarked;
