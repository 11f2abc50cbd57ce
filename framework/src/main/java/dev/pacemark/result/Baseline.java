package dev.pacemark.result;

import static org.apiguardian.api.API.Status.INTERNAL;

import dev.pacemark.metric.Reference;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.MetricValues;
import dev.pacemark.model.metric.RelativeLimit;
import java.util.List;
import java.util.OptionalDouble;
import org.apiguardian.api.API;

/**
 * The accepted results of earlier runs, for relative bounds. Declare it as a scenario parameter.
 *
 * <pre>{@code
 * void quickMap(Run run, Baseline baseline) {
 *   assertThat(run).meets(OUTPUT_THROUGHPUT.noWorseThan(baseline, withinPercentage(5)));
 * }
 * }</pre>
 *
 * <p>A run is compared with the baseline case that has the same id and load, and is inconclusive if
 * there is none. With repetitions, a regression must also be statistically significant.
 *
 * <p>It is read from {@code pacemark.baseline}, or else from the directory {@code baselines} in the
 * test resources or the module. It contains the metrics that have a summary column.
 */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know @hidden
public final class Baseline implements Reference {
  /**
   * Internal constructor.
   *
   * @hidden
   */
  @API(status = INTERNAL)
  public Baseline() {}

  @Override
  public String name() {
    return RelativeLimit.BASELINE;
  }

  /**
   * Returns no values: the baseline case is looked up for each checked run.
   *
   * @hidden
   */
  @API(status = INTERNAL)
  @Override
  public MetricValues getMetricValues() {
    return new MetricValues() {
      @Override
      public OptionalDouble getValue(MetricKey metric) {
        return OptionalDouble.empty();
      }

      @Override
      public List<MetricValues> splitByRepetition() {
        return List.of();
      }
    };
  }

  @Override
  public String toString() {
    return name();
  }
}
