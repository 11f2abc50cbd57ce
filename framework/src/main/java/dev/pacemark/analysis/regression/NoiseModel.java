package dev.pacemark.analysis.regression;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import org.hipparchus.special.Gamma;

/**
 * The run-to-run noise of one metric over a suite. Per-case variances from few repetitions are
 * unreliable, so they are shrunk towards a common value (empirical Bayes with a scaled inverse
 * chi-squared prior). Outliers are neither included in the prior nor shrunk.
 */
final class NoiseModel {
  private static final double OUTLIER_P_VALUE = 0.01;
  private static final double EXTREME_P_VALUE = 0.001;

  /** Candidate degrees of freedom for the prior. */
  private static final double[] PRIOR_DEGREES = {1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 1024};

  private static final int ITERATIONS = 20;

  private final LogVariance pooled;
  private final LogVariance prior;
  private final double outlierThreshold;

  /** Fits the prior to the per-case variances. */
  NoiseModel(Collection<LogVariance> cases) {
    List<LogVariance> sorted =
        cases.stream()
            .filter(sample -> sample.degrees() > 0 && !sample.isDeterministic())
            .sorted(Comparator.comparingDouble(LogVariance::variance))
            .toList();
    int inlierCount = countInliers(sorted);
    List<LogVariance> inliers = sorted.subList(0, inlierCount);
    outlierThreshold =
        inlierCount < sorted.size() ? sorted.get(inlierCount).variance() : Double.POSITIVE_INFINITY;
    pooled = inliers.stream().reduce(LogVariance.UNKNOWN, LogVariance::pool);
    prior =
        inliers.size() < 2
            ? LogVariance.UNKNOWN
            : Arrays.stream(PRIOR_DEGREES)
                .mapToObj(degrees -> fitPrior(degrees, inliers))
                .map(fit -> Map.entry(fit, computeLogLikelihood(fit, inliers)))
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElseThrow();
  }

  /** Scans upwards from the median, so that outliers cannot mask one another. */
  private static int countInliers(List<LogVariance> sorted) {
    LogVariance lowerPool = LogVariance.UNKNOWN;
    for (int i = 0; i < sorted.size(); i++) {
      boolean inUpperHalf = i > 0 && 2 * i >= sorted.size();
      if (inUpperHalf && sorted.get(i).computePValue(lowerPool) < OUTLIER_P_VALUE) {
        return i;
      }
      lowerPool = lowerPool.pool(sorted.get(i));
    }
    return sorted.size();
  }

  private LogVariance fitPrior(double degrees, List<LogVariance> inliers) {
    double variance = pooled.variance();
    for (int i = 0; i < ITERATIONS; i++) {
      double sum = 0;
      double weightSum = 0;
      for (LogVariance sample : inliers) {
        double weight =
            sample.degrees() / (degrees * variance + sample.degrees() * sample.variance());
        sum += weight * sample.variance();
        weightSum += weight;
      }
      variance = sum / weightSum;
    }
    return new LogVariance(variance, degrees);
  }

  private static double computeLogLikelihood(LogVariance prior, List<LogVariance> inliers) {
    double priorTerm = computeLogScale(prior) - Gamma.logGamma(prior.degrees() / 2);
    double sum = 0;
    for (LogVariance sample : inliers) {
      LogVariance posterior = prior.pool(sample);
      sum += priorTerm + Gamma.logGamma(posterior.degrees() / 2) - computeLogScale(posterior);
    }
    return sum;
  }

  private static double computeLogScale(LogVariance value) {
    return value.degrees() / 2 * StrictMath.log(value.degrees() * value.variance());
  }

  /** Whether a case is so noisy that its other metrics should be treated as noisy too. */
  boolean isExtremeOutlier(LogVariance sample) {
    return sample.variance() >= outlierThreshold && sample.computePValue(pooled) < EXTREME_P_VALUE;
  }

  /**
   * Returns the posterior variance of a case.
   *
   * @param noisyElsewhere whether the case is an extreme outlier in another metric
   */
  LogVariance estimate(LogVariance sample, boolean noisyElsewhere) {
    if (sample.isDeterministic()
        || sample.variance() >= outlierThreshold
        || (noisyElsewhere && sample.variance() > pooled.variance())) {
      return sample;
    }
    LogVariance posterior = sample.pool(prior);
    double maxDegrees = Math.max(sample.degrees(), pooled.degrees());
    return new LogVariance(posterior.variance(), Math.min(posterior.degrees(), maxDegrees));
  }
}
