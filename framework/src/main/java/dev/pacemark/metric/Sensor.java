package dev.pacemark.metric;

import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.MetricKey.SensorStatistic.Aggregation;

/**
 * A metric that is sampled on a cluster's nodes or server while a case is measured. Choose a
 * statistic to get a {@link Metric}; its unit is the suffix of the sensor's name.
 *
 * <pre>{@code
 * assertThat(run).meets(sensor("gpu.throttled_pct").mean().atMost(5));
 * }</pre>
 *
 * <p>A bound on a sensor is inconclusive if there are no samples, as on the simulator.
 */
public final class Sensor {
  private final String name;

  Sensor(String name) {
    this.name = name;
  }

  /** The mean over time, averaged over all devices of all nodes. */
  public Metric<Number> mean() {
    return createMetric(Aggregation.MEAN);
  }

  /** The smallest sample of any device. */
  public Metric<Number> min() {
    return createMetric(Aggregation.MIN);
  }

  /** The largest sample of any device. */
  public Metric<Number> max() {
    return createMetric(Aggregation.MAX);
  }

  private Metric<Number> createMetric(Aggregation aggregation) {
    return Metric.ofNumber(new MetricKey.SensorStatistic(name, aggregation));
  }

  @Override
  public String toString() {
    return name;
  }
}
