/** Serves the simulator in real time through SGLang's HTTP API, on a single thread. */
@NullMarked
package dev.pacemark.sim.server;

import org.jspecify.annotations.NullMarked;
