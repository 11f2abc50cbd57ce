/** Compares results with a baseline, diagnoses regressions and detects drift. */
@NullMarked
package dev.pacemark.analysis.regression;

import org.jspecify.annotations.NullMarked;
