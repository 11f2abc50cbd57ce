/** Checks metrics against bounds and formats the results. */
@NullMarked
package dev.pacemark.analysis.check;

import org.jspecify.annotations.NullMarked;
