package dev.pacemark.analysis.capacity;

import java.util.function.DoubleFunction;

/**
 * Finds the highest sustainable load level by geometric steps, followed by bisection.
 *
 * @param precision the maximum relative width of the final bracket; 0 for adjacent levels
 */
record BisectionSearch(LoadAxis axis, double minLevel, double maxLevel, double precision) {
  private static final double[] NEAR_STEP_FACTORS = {1.02, 1.03, 1.05, 1.15, 1.4};
  static final double FIRST_RATE_FACTOR = 1.03;
  private static final double FAR_STEP_FACTOR = 2;

  /** The result of probing one level. */
  enum LoadStatus {
    SUSTAINABLE,
    OVERLOADED,
    /** Overloaded for a reason that also applies to every lower level. */
    INFEASIBLE
  }

  /**
   * Probes until convergence, always between the highest sustainable level and the lowest
   * overloaded level so far.
   *
   * @param nearStart whether the capacity is expected to be close to {@code start}
   */
  void search(double start, boolean nearStart, DoubleFunction<LoadStatus> probe) {
    double low = 0;
    double high = Double.POSITIVE_INFINITY;
    double level = axis.roundDown(start);
    for (int step = 0; ; step++) {
      level = Math.clamp(level, minLevel, maxLevel);
      LoadStatus status = probe.apply(level);
      if (status == LoadStatus.SUSTAINABLE) {
        low = level;
      } else {
        high = level;
      }
      boolean noneSustainable = low == 0 && (status == LoadStatus.INFEASIBLE || high == minLevel);
      if (noneSustainable || low == maxLevel || (low > 0 && hasConverged(low, high))) {
        return;
      }
      level = chooseLevel(low, high, getStepFactor(nearStart, step));
    }
  }

  private double getStepFactor(boolean nearStart, int step) {
    if (!nearStart || step >= NEAR_STEP_FACTORS.length) {
      return FAR_STEP_FACTOR;
    }
    return step == 0 && axis == LoadAxis.RATE ? FIRST_RATE_FACTOR : NEAR_STEP_FACTORS[step];
  }

  private boolean hasConverged(double low, double high) {
    return high <= Math.max(axis.getNextLevel(low), low * (1 + precision));
  }

  private double chooseLevel(double low, double high, double stepFactor) {
    if (low == 0) {
      return axis.roundDown(high / stepFactor);
    }
    double nextLevel = Double.isFinite(high) ? (low + high) / 2 : low * stepFactor;
    return Math.max(axis.getNextLevel(low), axis.roundDown(nextLevel));
  }
}
