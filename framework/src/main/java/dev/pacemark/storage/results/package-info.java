/** Reads and writes the results directory. */
@NullMarked
package dev.pacemark.storage.results;

import org.jspecify.annotations.NullMarked;
