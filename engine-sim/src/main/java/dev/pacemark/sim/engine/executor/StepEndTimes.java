package dev.pacemark.sim.engine.executor;

/** The times of a run of steps, each {@code growthMs} longer than the previous one. */
public record StepEndTimes(double startMs, double firstMs, double growthMs) {
  /** The end time of the 1-based {@code step}; the start time for 0. */
  public double getEndMs(long step) {
    return startMs + step * (firstMs + growthMs * (step - 1) / 2);
  }

  /** How many of the first {@code maxSteps} steps end before {@code timeMs}. */
  public int countStepsBefore(double timeMs, int maxSteps) {
    int high = (int) Math.min(maxSteps, (timeMs - startMs) / firstMs + 1);
    // With zero growth, the quotient is exact except for rounding.
    int low = high > 2 && getEndMs(high - 2L) < timeMs ? high - 2 : 0;
    while (low < high) {
      int middle = (low + high + 1) >>> 1;
      if (getEndMs(middle) < timeMs) {
        low = middle;
      } else {
        high = middle - 1;
      }
    }
    return low;
  }
}
