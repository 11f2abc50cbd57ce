package dev.pacemark.analysis.capacity;

import dev.pacemark.model.timing.RequestTiming;
import java.util.Arrays;
import java.util.List;
import org.hipparchus.stat.regression.SimpleRegression;

/**
 * The trend in the number of unfinished requests over the second half of evenly spaced arrivals.
 * Latency is unsuitable: under overload, a prefill-first server stalls early requests and completes
 * the last ones quickly.
 *
 * @param growthRatio the backlog growth per arrival
 * @param standardError the standard error of {@code growthRatio}
 * @param slowing whether the slope decreases, as when a batch nears its steady-state size
 * @param exceedsNoise whether the growth exceeds the fluctuation of a steady batch
 */
record BacklogTrend(
    double growthRatio, double standardError, boolean slowing, boolean exceedsNoise) {
  private static final int BLOCK_COUNT = 12;

  /** Gives two arrivals per block. */
  static final int MIN_ARRIVALS = 4 * BLOCK_COUNT;

  private static final double EPSILON = 1e-7;
  private static final double GROWTH_SIGMAS = 3;
  private static final double LINEAR_GROWTH_SIGMAS = 30;
  private static final double MAX_STABLE_GROWTH = 0.02;
  private static final double SLOWING_SLOPE_RATIO = 0.8;

  /**
   * Fits the trend to {@code requests}, which must be in arrival order.
   *
   * @param turns the consecutive requests per conversation, which count as one arrival
   */
  static BacklogTrend of(List<RequestTiming> requests, int turns) {
    int arrivalCount = requests.size() / turns;
    int blockSize = arrivalCount / (2 * BLOCK_COUNT);
    double[] edgesMs = new double[BLOCK_COUNT + 1];
    Arrays.setAll(
        edgesMs,
        i -> requests.get((arrivalCount - 1 - (BLOCK_COUNT - i) * blockSize) * turns).dueMs());
    double[] means = new double[BLOCK_COUNT];
    for (int i = 0; i < arrivalCount; i++) {
      double dueMs = requests.get(i * turns).dueMs();
      double endMs = requests.get((i + 1) * turns - 1).endMs();
      for (int b = 0; b < BLOCK_COUNT; b++) {
        double overlapMs = Math.min(endMs, edgesMs[b + 1]) - Math.max(dueMs, edgesMs[b]);
        means[b] += Math.max(0, overlapMs) / (edgesMs[b + 1] - edgesMs[b]);
      }
    }
    SimpleRegression trend = fitLine(means, 0, BLOCK_COUNT);
    double meanBacklog = Arrays.stream(means).average().orElseThrow();
    return new BacklogTrend(
        trend.getSlope() / blockSize,
        trend.getSlopeStdErr() / blockSize,
        fitLine(means, BLOCK_COUNT / 2, BLOCK_COUNT).getSlope()
            < SLOWING_SLOPE_RATIO * fitLine(means, 0, BLOCK_COUNT / 2).getSlope(),
        trend.getSlope() * BLOCK_COUNT > GROWTH_SIGMAS * Math.sqrt(meanBacklog + 1));
  }

  private static SimpleRegression fitLine(double[] means, int from, int to) {
    SimpleRegression regression = new SimpleRegression();
    for (int i = from; i < to; i++) {
      regression.addData(i, means[i]);
    }
    return regression;
  }

  boolean isGrowing() {
    return growthRatio > EPSILON + GROWTH_SIGMAS * standardError;
  }

  /**
   * Whether a longer run would give the same result.
   *
   * @param acceptLinearGrowth whether slight but linear growth counts as overload. A batch that
   *     fills slowly at 1-2% below saturation also begins with linear growth
   */
  boolean isConclusive(boolean acceptLinearGrowth) {
    return isGrowing()
        ? !slowing
            && (exceedsNoise
                || (acceptLinearGrowth && growthRatio > LINEAR_GROWTH_SIGMAS * standardError))
        : growthRatio + 2 * standardError < MAX_STABLE_GROWTH;
  }
}
