package dev.pacemark.analysis.regression;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.hipparchus.distribution.continuous.TDistribution;

/** Student's t-test on logarithms, with Bonferroni correction for multiple checks. */
final class SignificanceTester {
  /** The probability that any interval of a suite excludes its true change. */
  private static final double FAMILY_ALPHA = 0.05;

  /** The confidence with which a check must rule out a large regression to pass. */
  private static final double PASSING_CONFIDENCE = 0.95;

  /** The normal quantile for 80% power. */
  private static final double POWER_QUANTILE = 0.8416;

  static final int MAX_REPETITIONS = 100;

  /** Each quantile needs root finding, and a suite reuses the same few after every case. */
  private static final Map<List<Double>, Double> QUANTILE_CACHE = new ConcurrentHashMap<>();

  private final double confidence;

  SignificanceTester(long checkCount) {
    confidence = 1 - FAMILY_ALPHA / 2 / Math.max(1, checkCount);
  }

  /** Returns the half-width of the confidence interval of a difference of means. */
  double computeHalfWidth(LogVariance noise, int runsBefore, int runsAfter) {
    return getQuantile(confidence, noise) * computeStandardError(noise, runsBefore, runsAfter);
  }

  /** Returns the one-sided error margin of a single check, without Bonferroni correction. */
  double computePassMargin(LogVariance noise, int runsBefore, int runsAfter) {
    return getQuantile(PASSING_CONFIDENCE, noise)
        * computeStandardError(noise, runsBefore, runsAfter);
  }

  /**
   * Returns the repetitions per run needed to detect {@code margin} with 80% power.
   *
   * @param familyWise whether to use the suite's corrected confidence level
   */
  int estimateRepetitions(
      double margin, boolean familyWise, LogVariance noise, int runsBefore, int runsAfter) {
    int minCount = Math.max(2, Math.min(runsBefore, runsAfter) + 1);
    for (int count = minCount; count <= MAX_REPETITIONS; count++) {
      double degrees = Math.max(1, noise.degrees() + 2 * count - runsBefore - runsAfter);
      double statistic = margin / computeStandardError(noise, count, count) - POWER_QUANTILE;
      double achieved = new TDistribution(degrees).cumulativeProbability(statistic);
      if (achieved >= (familyWise ? confidence : PASSING_CONFIDENCE)) {
        return count;
      }
    }
    return MAX_REPETITIONS + 1;
  }

  private static double computeStandardError(LogVariance noise, int runsBefore, int runsAfter) {
    return StrictMath.sqrt(noise.variance() * (1.0 / runsBefore + 1.0 / runsAfter));
  }

  private static double getQuantile(double probability, LogVariance noise) {
    return QUANTILE_CACHE.computeIfAbsent(
        List.of(probability, noise.degrees()),
        _ -> new TDistribution(noise.degrees()).inverseCumulativeProbability(probability));
  }
}
