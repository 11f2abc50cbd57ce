package dev.pacemark.model.telemetry;

import java.util.DoubleSummaryStatistics;
import java.util.Optional;
import java.util.OptionalDouble;

/**
 * Accumulates the samples of one series in one window, in time order. Counter rates use only these
 * samples, so increments outside the window are excluded.
 */
public final class SampleAccumulator {
  private final SeriesKey series;
  private final DoubleSummaryStatistics statistics = new DoubleSummaryStatistics();
  private double weightedSum;
  private double totalWeight;
  private double lastSeconds = Double.NaN;
  private double lastValue;

  public SampleAccumulator(SeriesKey series) {
    this.series = series;
  }

  /**
   * Adds a sample; returns {@code value}, or for a counter its rate since the previous sample.
   *
   * @param intervalSeconds the duration that {@code value} covers; 0 for a gauge
   */
  public OptionalDouble add(double timeSeconds, double value, double intervalSeconds) {
    if (!series.isCounter()) {
      return accumulate(value, intervalSeconds > 0 ? intervalSeconds : 1);
    }
    double elapsedSeconds = timeSeconds - lastSeconds;
    double delta = value - lastValue;
    lastSeconds = timeSeconds;
    lastValue = value;
    // A negative delta means that the counter was reset.
    return elapsedSeconds > 0 && delta >= 0
        ? accumulate(delta / elapsedSeconds, elapsedSeconds)
        : OptionalDouble.empty();
  }

  private OptionalDouble accumulate(double value, double weight) {
    statistics.accept(value);
    weightedSum += value * weight;
    totalWeight += weight;
    return OptionalDouble.of(value);
  }

  public Optional<SeriesStatistics> toStatistics() {
    SeriesKey key = series.toReportedKey();
    double mean = weightedSum / totalWeight;
    int count = (int) statistics.getCount();
    var result = new SeriesStatistics(key, mean, statistics.getMin(), statistics.getMax(), count);
    return count == 0 ? Optional.empty() : Optional.of(result);
  }
}
