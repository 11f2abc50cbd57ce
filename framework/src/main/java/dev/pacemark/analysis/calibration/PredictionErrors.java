package dev.pacemark.analysis.calibration;

import dev.pacemark.analysis.check.Check;
import dev.pacemark.model.metric.ComparisonOperator;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.Tolerance;
import dev.pacemark.model.metric.Unit;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalDouble;

/** The absolute prediction errors of one metric, in percent. */
public record PredictionErrors(List<PredictionScore> scores) {

  /** How the errors are aggregated. */
  public enum ErrorStatistic {
    MEAN,
    MEDIAN,
    WORST;

    public String getLabel() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Empty if there are no scores. */
  public OptionalDouble summarize(ErrorStatistic statistic) {
    double[] errors =
        scores.stream().mapToDouble(score -> Math.abs(score.getErrorPercent())).sorted().toArray();
    if (errors.length == 0) {
      return OptionalDouble.empty();
    }
    return switch (statistic) {
      case MEAN -> Arrays.stream(errors).average();
      case MEDIAN ->
          OptionalDouble.of((errors[(errors.length - 1) / 2] + errors[errors.length / 2]) / 2);
      case WORST -> OptionalDouble.of(errors[errors.length - 1]);
    };
  }

  /** Counts the measurements that lie inside their prediction intervals. */
  public long countWithinInterval() {
    return scores.stream()
        .filter(
            score -> score.interval().filter(range -> range.contains(score.measured())).isPresent())
        .count();
  }

  public Optional<PredictionScore> findWorst() {
    return scores.stream()
        .max(Comparator.comparingDouble(score -> Math.abs(score.getErrorPercent())));
  }

  /** Checks {@code statistic} against {@code tolerance}. Missed if there are no scores. */
  public Check check(ErrorStatistic statistic, Tolerance tolerance) {
    MetricKey metric = tolerance.metricKey();
    String subject = statistic.getLabel() + " error of " + metric.getLabel();
    String limit = "limit <= " + Unit.PERCENT.format(tolerance.percent());
    if (scores.isEmpty()) {
      return Check.of(false, metric, subject, "undefined", limit, "no scored case has this metric");
    }
    double error = summarize(statistic).orElseThrow();
    boolean met = ComparisonOperator.AT_MOST.test(error, tolerance.percent());
    PredictionScore worst = findWorst().orElseThrow();
    String worstError =
        (worst.getErrorPercent() > 0 ? "+" : "") + Unit.formatPercent(worst.getErrorPercent());
    return new Check(
        met ? Check.Status.MET : Check.Status.MISSED,
        metric,
        subject,
        Unit.PERCENT.format(error),
        limit,
        met ? "" : "over by " + Unit.COUNT.format(error - tolerance.percent()) + " points",
        "n=%s, worst %s %s".formatted(scores.size(), worst.caseId(), worstError),
        Optional.of(tolerance.toTwoSidedLimit("measured", _ -> OptionalDouble.empty())));
  }
}
