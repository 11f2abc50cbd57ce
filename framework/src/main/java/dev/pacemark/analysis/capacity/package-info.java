/** Finds the highest concurrency or rate at which a load meets its bounds, on any target. */
@NullMarked
package dev.pacemark.analysis.capacity;

import org.jspecify.annotations.NullMarked;
