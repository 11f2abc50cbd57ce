/** The client side of a simulation: sends requests, and turns steps into token timings. */
@NullMarked
package dev.pacemark.sim.engine.client;

import org.jspecify.annotations.NullMarked;
