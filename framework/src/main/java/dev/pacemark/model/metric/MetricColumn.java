package dev.pacemark.model.metric;

import java.util.ArrayList;
import java.util.List;

/**
 * A summary column that contains a metric value.
 *
 * @param scale metric units per column unit: 1,000 for a column in seconds
 */
public record MetricColumn(String name, MetricKey metricKey, double scale) implements SummaryField {
  public static final MetricColumn DURATION_S =
      new MetricColumn("duration_s", RunMetric.DURATION, 1000);
  public static final MetricColumn REQUEST_THROUGHPUT =
      new MetricColumn("request_throughput", RunMetric.REQUEST_THROUGHPUT, 1);
  public static final MetricColumn INPUT_THROUGHPUT =
      new MetricColumn("input_token_throughput", RunMetric.INPUT_THROUGHPUT, 1);
  public static final MetricColumn OUTPUT_THROUGHPUT =
      new MetricColumn("output_token_throughput", RunMetric.OUTPUT_THROUGHPUT, 1);
  public static final MetricColumn TOTAL_THROUGHPUT =
      new MetricColumn("total_token_throughput", RunMetric.TOTAL_THROUGHPUT, 1);

  /** All metric columns, in summary order. */
  public static final List<MetricColumn> ALL = createAll();

  @Override
  public String getColumn() {
    return name;
  }

  /** Returns the metric value in this column's unit; NaN if it is undefined. */
  public double getValue(MetricValues values) {
    return values.getValue(metricKey).orElse(Double.NaN) / scale;
  }

  private static List<MetricColumn> createAll() {
    List<MetricColumn> columns = new ArrayList<>(List.of(DURATION_S, REQUEST_THROUGHPUT));
    columns.addAll(List.of(INPUT_THROUGHPUT, OUTPUT_THROUGHPUT, TOTAL_THROUGHPUT));
    for (LatencyKind latency :
        List.of(LatencyKind.E2E, LatencyKind.TTFT, LatencyKind.TPOT, LatencyKind.ITL)) {
      columns.add(ofMillis(latency.getMeanKey()));
      for (int percent : List.of(50, 95, 99)) {
        columns.add(ofMillis(latency.getPercentileKey(percent)));
      }
    }
    columns.add(ofMillis(LatencyKind.ITL.getPercentileKey(100)));
    columns.add(ofMillis(LatencyKind.WAIT.getPercentileKey(99)));
    return List.copyOf(columns);
  }

  /** Returns the column of a latency statistic. */
  public static MetricColumn ofMillis(MetricKey metricKey) {
    return new MetricColumn(metricKey.getLabel().replace('.', '_') + "_ms", metricKey, 1);
  }
}
