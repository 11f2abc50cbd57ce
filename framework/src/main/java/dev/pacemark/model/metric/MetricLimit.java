package dev.pacemark.model.metric;

import java.util.List;

/** A condition that a metric value must meet to pass. */
public sealed interface MetricLimit permits AbsoluteLimit, RelativeLimit {

  MetricKey metricKey();

  boolean isMetBy(double value);

  /** Returns the limit for the repetition at the 0-based {@code index}. */
  default MetricLimit forRepetition(int index, int repetitionCount) {
    return this;
  }

  /** Formats the limit for a message, such as {@code limit <= 10 s}. */
  String describe();

  /** Formats the deviation of {@code value} from the limit; empty if there is none to report. */
  String describeDeviation(double value);

  /** Returns the values at which the verdict changes, for charts. */
  List<Double> getThresholds();
}
