/** Reads, simulates and ranks grids of deployments and loads. */
@NullMarked
package dev.pacemark.analysis.sweep;

import org.jspecify.annotations.NullMarked;
