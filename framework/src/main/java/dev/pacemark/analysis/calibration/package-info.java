/** Scores a calibration on held-out cases. */
@NullMarked
package dev.pacemark.analysis.calibration;

import org.jspecify.annotations.NullMarked;
