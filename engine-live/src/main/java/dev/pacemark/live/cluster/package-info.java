/** Launches, monitors and stops a server on the nodes of a cluster. */
@NullMarked
package dev.pacemark.live.cluster;

import org.jspecify.annotations.NullMarked;
