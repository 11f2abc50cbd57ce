/** Runs schedulers over time: the simulator's entry point and its event loop. */
@NullMarked
package dev.pacemark.sim.engine;

import org.jspecify.annotations.NullMarked;
