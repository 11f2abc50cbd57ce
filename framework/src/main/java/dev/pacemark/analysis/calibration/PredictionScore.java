package dev.pacemark.analysis.calibration;

import dev.pacemark.model.metric.MetricColumn;
import dev.pacemark.model.result.PredictionUncertainty;
import dev.pacemark.model.result.ResultFlag;
import java.util.Optional;
import java.util.Set;

/**
 * A predicted value and the measured value, both in the unit of {@code column}.
 *
 * @param heldOut whether the case was excluded from the training data
 * @param interval the 90% prediction interval
 */
public record PredictionScore(
    String file,
    String caseId,
    boolean heldOut,
    MetricColumn column,
    double measured,
    double predicted,
    Optional<PredictionUncertainty.PredictionInterval> interval,
    Set<ResultFlag> flags) {

  /** Flags a holdout score whose measurement is also in the training data. */
  public static final String IN_SAMPLE = ResultFlag.IN_SAMPLE.label();

  /** Positive where the prediction is too high. */
  public double getErrorPercent() {
    return 100 * (predicted / measured - 1);
  }
}
