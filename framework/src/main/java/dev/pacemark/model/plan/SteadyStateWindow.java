package dev.pacemark.model.plan;

import dev.pacemark.model.load.WindowSpec;

/**
 * The ramp-up and measurement window of a timed stream.
 *
 * @param rampStartMs the start of the ramp-up
 * @param fromMs requests due in [{@code fromMs}, {@code untilMs}) are measured
 */
public record SteadyStateWindow(double rampStartMs, double fromMs, double untilMs) {
  static SteadyStateWindow of(WindowSpec window, double startMs) {
    double fromMs = startMs + window.rampUpMs();
    return new SteadyStateWindow(startMs, fromMs, fromMs + window.windowMs());
  }

  public boolean contains(double timeMs) {
    return timeMs >= fromMs && timeMs < untilMs;
  }

  /**
   * Returns the start time of a closed-loop client. Starts are staggered over the first half of the
   * ramp-up, because clients that start together stay synchronized.
   */
  double getClientStartMs(int clientIndex, int clientCount) {
    return rampStartMs + (fromMs - rampStartMs) / 2 * clientIndex / clientCount;
  }

  /** Returns the time at which sending stops, even if measured requests are in flight. */
  double getSendDeadlineMs() {
    return untilMs + (untilMs - rampStartMs);
  }
}
