/** Reads a manifest of Frontier command lines as a grid that reproduces Frontier's results. */
@NullMarked
package dev.pacemark.sim.frontier;

import org.jspecify.annotations.NullMarked;
