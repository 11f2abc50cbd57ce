/** Adapts the simulator to the framework's service interfaces. */
@NullMarked
package dev.pacemark.sim.provider;

import org.jspecify.annotations.NullMarked;
