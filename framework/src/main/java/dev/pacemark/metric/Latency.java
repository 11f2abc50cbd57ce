package dev.pacemark.metric;

import dev.pacemark.model.metric.LatencyKind;
import java.time.Duration;

/**
 * A latency with many samples in a run. Choose a statistic to get a {@link Metric}, as in {@code
 * TTFT.p95()}. Percentiles interpolate linearly between samples.
 */
public final class Latency {
  private final LatencyKind kind;

  Latency(LatencyKind kind) {
    this.kind = kind;
  }

  /** The exact arithmetic mean. */
  public Metric<Duration> mean() {
    return Metric.ofTime(kind.getMeanKey());
  }

  /** The smallest sample. */
  public Metric<Duration> min() {
    return percentile(0);
  }

  /** The median. */
  public Metric<Duration> p50() {
    return percentile(50);
  }

  /** The 95th percentile. */
  public Metric<Duration> p95() {
    return percentile(95);
  }

  /** The 99th percentile. */
  public Metric<Duration> p99() {
    return percentile(99);
  }

  /** The largest sample. {@code ITL.max()} detects a single stall that percentiles miss. */
  public Metric<Duration> max() {
    return percentile(100);
  }

  /** Any percentile from 0 to 100, as in {@code percentile(99.9)}. */
  public Metric<Duration> percentile(double percent) {
    return Metric.ofTime(kind.getPercentileKey(percent));
  }

  LatencyKind getKind() {
    return kind;
  }

  @Override
  public String toString() {
    return kind.getLabel();
  }
}
