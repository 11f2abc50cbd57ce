package dev.pacemark.model.metric;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.stream.DoubleStream;

/**
 * Metric values without the request timings that they were computed from.
 *
 * @param logRmsDeviations for a mean over repetitions, the RMS of log(repetition value / mean)
 */
public record MetricSnapshot(Map<MetricKey, Double> values, Map<MetricKey, Double> logRmsDeviations)
    implements MetricValues {

  public static MetricSnapshot of(Map<MetricKey, Double> values) {
    return new MetricSnapshot(Map.copyOf(values), Map.of());
  }

  /** Averages each metric of the summary over the {@code repetitions} that have it. */
  public static MetricSnapshot averageOf(List<? extends MetricValues> repetitions) {
    Map<MetricKey, Double> means = new HashMap<>();
    Map<MetricKey, Double> deviations = new HashMap<>();
    for (MetricColumn column : MetricColumn.ALL) {
      MetricKey metric = column.metricKey();
      double[] values =
          repetitions.stream().flatMapToDouble(run -> run.getValue(metric).stream()).toArray();
      if (values.length > 0) {
        double mean = Arrays.stream(values).average().orElseThrow();
        DoubleStream logRatios = Arrays.stream(values).map(value -> StrictMath.log(value / mean));
        means.put(metric, mean);
        deviations.put(metric, Math.sqrt(logRatios.map(x -> x * x).average().orElseThrow()));
      }
    }
    return new MetricSnapshot(Map.copyOf(means), Map.copyOf(deviations));
  }

  @Override
  public OptionalDouble getValue(MetricKey metricKey) {
    Double value = values.get(metricKey);
    return value == null ? OptionalDouble.empty() : OptionalDouble.of(value);
  }
}
