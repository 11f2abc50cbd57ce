/** Step-time models: linear, fitted and roofline. */
@NullMarked
package dev.pacemark.sim.cost;

import org.jspecify.annotations.NullMarked;
