/** Assigns start and end times to a scheduler's batches. */
@NullMarked
package dev.pacemark.sim.engine.executor;

import org.jspecify.annotations.NullMarked;
