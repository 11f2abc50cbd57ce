package dev.pacemark.result;

import dev.pacemark.analysis.calibration.PredictionErrors.ErrorStatistic;
import dev.pacemark.metric.Metric;
import dev.pacemark.model.metric.Tolerance;
import org.assertj.core.api.AbstractAssert;
import org.assertj.core.data.Percentage;

/**
 * Assertions on an {@link Accuracy}, reached through AssertJ's {@code assertThat(accuracy)}. Each
 * is missed if no scored case has the metric, and each becomes a step in the report. A miss throws
 * nothing, so that the whole chain is checked; it fails the scenario when that ends.
 *
 * <pre>{@code
 * assertThat(accuracy)
 *     .hasMeanError(TPOT.mean(), withinPercentage(2))
 *     .hasWorstError(E2E.mean(), withinPercentage(8));
 * }</pre>
 */
public final class AccuracyAssert extends AbstractAssert<AccuracyAssert, Accuracy> {

  AccuracyAssert(Accuracy actual) {
    super(actual, AccuracyAssert.class);
  }

  /** Requires the mean of the cases' absolute errors to be within the tolerance. */
  public AccuracyAssert hasMeanError(Metric<?> metric, Percentage tolerance) {
    return hasError(ErrorStatistic.MEAN, metric, tolerance);
  }

  /** Requires the median of the cases' absolute errors to be within the tolerance. */
  public AccuracyAssert hasMedianError(Metric<?> metric, Percentage tolerance) {
    return hasError(ErrorStatistic.MEDIAN, metric, tolerance);
  }

  /** Requires every case's absolute error to be within the tolerance. */
  public AccuracyAssert hasWorstError(Metric<?> metric, Percentage tolerance) {
    return hasError(ErrorStatistic.WORST, metric, tolerance);
  }

  private AccuracyAssert hasError(
      ErrorStatistic statistic, Metric<?> metric, Percentage tolerance) {
    actual.checkError(statistic, new Tolerance(metric.getKey(), tolerance.value));
    return this;
  }
}
