package dev.pacemark.analysis.regression;

import org.hipparchus.distribution.continuous.FDistribution;
import org.hipparchus.stat.StatUtils;

/** The run-to-run variance of a metric's logarithm; unknown if it has 0 degrees of freedom. */
record LogVariance(double variance, double degrees) {
  static final LogVariance UNKNOWN = new LogVariance(0, 0);

  /** Smaller variances are rounding error from summary cells. */
  private static final double EPSILON = 1e-12;

  static LogVariance of(double[] logs) {
    return logs.length < 2 ? UNKNOWN : new LogVariance(StatUtils.variance(logs), logs.length - 1);
  }

  /** Returns the pooled variance, assuming that both samples have the same distribution. */
  LogVariance pool(LogVariance other) {
    double totalDegrees = degrees + other.degrees;
    return totalDegrees == 0
        ? UNKNOWN
        : new LogVariance(
            (variance * degrees + other.variance * other.degrees) / totalDegrees, totalDegrees);
  }

  /** Whether all repetitions are equal, as in a simulation. */
  boolean isDeterministic() {
    return degrees > 0 && variance < EPSILON;
  }

  /** The p-value of a one-sided F-test that this variance exceeds {@code other}. */
  double computePValue(LogVariance other) {
    var distribution = new FDistribution(degrees, other.degrees);
    return 1 - distribution.cumulativeProbability(variance / other.variance);
  }
}
