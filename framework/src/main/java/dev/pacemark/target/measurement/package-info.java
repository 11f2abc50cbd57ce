/** Runs plans on a target and computes metrics from the timings. Defines every statistic. */
@NullMarked
package dev.pacemark.target.measurement;

import org.jspecify.annotations.NullMarked;
