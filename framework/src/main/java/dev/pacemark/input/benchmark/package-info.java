/** Imports the result files of other benchmark tools as summary rows. */
@NullMarked
package dev.pacemark.input.benchmark;

import org.jspecify.annotations.NullMarked;
