package dev.pacemark.sim.server;

/**
 * Gives the same arrival time to requests that only network jitter separates.
 *
 * <p>Offline, a burst arrives at one instant, and a request arrives as its predecessor ends. Over
 * HTTP they arrive with jitter and would be batched at random. A scheduling decision is visible
 * only when its step ends, so it can wait for them and keep its original timestamp.
 */
final class ArrivalBatcher {
  static final int UNBOUNDED = Integer.MAX_VALUE;

  /** Upper bound on the total wait of a scheduling decision, in multiples of the gap. */
  private static final int MAX_GAPS = 5;

  /** The gap is shorter than the pending step, so that waiting delays no token. */
  private static final double STEP_FRACTION = 0.8;

  private final double maxGapMs;
  private double gapMs;
  private double startMs;
  private double deadlineMs;
  private int expectedCount;

  ArrivalBatcher(double maxGapMs) {
    this.maxGapMs = maxGapMs;
  }

  /** Delays a step of {@code stepMs} until {@code expectedCount} join or the gap elapses. */
  void open(double startMs, int expectedCount, double stepMs, double clockMs) {
    gapMs = Math.min(maxGapMs, STEP_FRACTION * stepMs);
    this.startMs = startMs;
    this.expectedCount = expectedCount;
    extendDeadline(clockMs);
  }

  /** Returns the effective arrival time of a request received at {@code clockMs}. */
  double join(double clockMs) {
    if (expectedCount == 0) {
      return clockMs;
    }
    expectedCount--;
    extendDeadline(clockMs);
    return startMs;
  }

  /** Returns the time until which scheduling must wait. Closes the batch once that has passed. */
  double updateDeadlineMs(double clockMs) {
    if (clockMs >= deadlineMs) {
      expectedCount = 0;
    }
    return expectedCount > 0 ? deadlineMs : clockMs;
  }

  private void extendDeadline(double clockMs) {
    deadlineMs = Math.min(clockMs + gapMs, startMs + MAX_GAPS * gapMs);
  }
}
