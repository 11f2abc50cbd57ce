package dev.pacemark.model.telemetry;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.Comparator;

/** Identifies one metric of one device, such as {@code gpu3} or {@code mlx5_0:1}. */
public record SeriesKey(
    @JsonProperty("node") String node,
    @JsonProperty("device") String device,
    @JsonProperty("metric") String metric)
    implements Comparable<SeriesKey> {
  private static final Comparator<SeriesKey> ORDER =
      Comparator.comparing(SeriesKey::node)
          .thenComparing(SeriesKey::device)
          .thenComparing(SeriesKey::metric);

  private static final String COUNTER_SUFFIX = "_total";

  /** Whether the metric is a monotonic counter, by Prometheus naming convention. */
  boolean isCounter() {
    return metric.endsWith(COUNTER_SUFFIX);
  }

  /** Returns the key of this counter's per-second rate. */
  public SeriesKey toRateKey() {
    return new SeriesKey(node, device, metric.replaceFirst(COUNTER_SUFFIX + "$", "") + "_per_s");
  }

  /** Returns the key under which statistics are reported: for a counter, that of its rate. */
  SeriesKey toReportedKey() {
    return isCounter() ? toRateKey() : this;
  }

  @Override
  public int compareTo(SeriesKey other) {
    return ORDER.compare(this, other);
  }
}
