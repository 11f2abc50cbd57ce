package dev.pacemark.result;

import static java.util.stream.Collectors.toSet;
import static org.apiguardian.api.API.Status.INTERNAL;

import dev.pacemark.analysis.calibration.AccuracyReport;
import dev.pacemark.analysis.calibration.PredictionErrors.ErrorStatistic;
import dev.pacemark.analysis.check.Check;
import dev.pacemark.analysis.check.CheckCollector;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.model.metric.Tolerance;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.apiguardian.api.API;
import org.assertj.core.api.AssertProvider;

/**
 * The errors of a calibrated simulator's predictions on held-out measurements. Each case's error is
 * the absolute difference as a percentage of the measured value.
 *
 * <pre>{@code
 * Accuracy accuracy = bench.calibrate("monday.csv").holdout("tuesday.csv");
 * assertThat(accuracy).hasMeanError(TPOT.mean(), withinPercentage(2));
 * }</pre>
 */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know @hidden
public final class Accuracy implements AssertProvider<AccuracyAssert> {
  private record Exclusion(String caseId, String reason) {}

  private final AccuracyReport report;
  private final List<Exclusion> exclusions;
  private final CheckCollector collector;

  /**
   * Internal constructor.
   *
   * @hidden
   */
  @API(status = INTERNAL)
  public Accuracy(AccuracyReport report, CheckCollector collector) {
    this(report, List.of(), collector);
  }

  private Accuracy(AccuracyReport report, List<Exclusion> exclusions, CheckCollector collector) {
    this.report = report;
    this.exclusions = exclusions;
    this.collector = collector;
  }

  /**
   * Returns a copy that excludes one scored case. The report lists it with {@code reason}.
   *
   * <pre>{@code
   * accuracy.excluding("decode_c16", "its prompts were still in the prefix cache")
   * }</pre>
   */
  public Accuracy excluding(String caseId, String reason) {
    if (report.getReportedScores().stream().noneMatch(score -> score.caseId().equals(caseId))) {
      throw new BadInputException("cannot exclude '" + caseId + "': no scored case has that id");
    }
    if (reason.isBlank()) {
      throw new BadInputException("excluding '" + caseId + "' needs a reason");
    }
    List<Exclusion> newExclusions = new ArrayList<>(exclusions);
    newExclusions.removeIf(exclusion -> exclusion.caseId.equals(caseId));
    newExclusions.add(new Exclusion(caseId, reason));
    newExclusions.sort(Comparator.comparing(Exclusion::caseId));
    return new Accuracy(report, newExclusions, collector);
  }

  @Override
  public AccuracyAssert assertThat() {
    return new AccuracyAssert(this);
  }

  void checkError(ErrorStatistic statistic, Tolerance tolerance) {
    Set<String> excludedIds = exclusions.stream().map(Exclusion::caseId).collect(toSet());
    List<Check> checks = new ArrayList<>();
    checks.add(report.getErrors(tolerance.metricKey(), excludedIds).check(statistic, tolerance));
    for (Exclusion exclusion : exclusions) {
      String note = exclusion.caseId + " is excluded: " + exclusion.reason;
      checks.add(Check.skipped(tolerance.metricKey(), note));
    }
    collector.add("calibration", report.describe(), checks);
  }

  @Override
  public String toString() {
    return "Accuracy (" + report.describe() + ")";
  }
}
