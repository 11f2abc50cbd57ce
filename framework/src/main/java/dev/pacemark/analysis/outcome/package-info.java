/** The test and run results that are passed to reporters. */
@NullMarked
package dev.pacemark.analysis.outcome;

import org.jspecify.annotations.NullMarked;
