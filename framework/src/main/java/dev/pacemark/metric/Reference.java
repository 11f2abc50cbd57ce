package dev.pacemark.metric;

import static org.apiguardian.api.API.Status.INTERNAL;

import dev.pacemark.model.metric.MetricValues;
import org.apiguardian.api.API;

/** What {@link Metric#noWorseThan} compares with, such as a control run. Do not implement it. */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know @hidden
public interface Reference {

  /** The name used in messages, such as {@code control}. */
  String name();

  /**
   * Internal API.
   *
   * @hidden
   */
  @API(status = INTERNAL)
  MetricValues getMetricValues();
}
