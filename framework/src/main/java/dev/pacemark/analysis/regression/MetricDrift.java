package dev.pacemark.analysis.regression;

import dev.pacemark.analysis.regression.MetricChange.ChangeVerdict;
import dev.pacemark.analysis.regression.MetricHistory.RunValue;
import dev.pacemark.common.csv.CsvColumn;
import dev.pacemark.model.metric.MetricKey;
import java.util.List;

/**
 * A persistent shift in one metric of one case.
 *
 * @param firstRun the earliest run at the new level
 * @param before the median of the runs at the old level
 */
public record MetricDrift(
    MetricHistory series,
    RunValue firstRun,
    double before,
    double after,
    int runsBefore,
    int runsSince) {
  public static final String FILE_NAME = "drift.csv";

  public static final List<CsvColumn<MetricDrift>> COLUMNS =
      List.of(
          CsvColumn.of("case_id", drift -> drift.series.latest().getId()),
          CsvColumn.of("metric", drift -> drift.series.column().name()),
          CsvColumn.of("run_id", drift -> drift.firstRun.runId()),
          CsvColumn.of("run_number", drift -> drift.firstRun.runNumber()),
          CsvColumn.ofDecimal("before", MetricDrift::before),
          CsvColumn.ofDecimal("after", MetricDrift::after),
          CsvColumn.ofDecimal("change_pct", MetricDrift::getPercent),
          CsvColumn.of("verdict", drift -> drift.getVerdict().getLabel()),
          CsvColumn.of("runs_before", MetricDrift::runsBefore),
          CsvColumn.of("runs_since", MetricDrift::runsSince),
          CsvColumn.of("scenario", drift -> drift.series.latest().scenario()),
          CsvColumn.of("mode", drift -> drift.series.latest().spec().mode()));

  public double getPercent() {
    return 100 * (after / before - 1);
  }

  private ChangeVerdict getVerdict() {
    boolean better = (after > before) == series.column().metricKey().isHigherBetter();
    return better ? ChangeVerdict.BETTER : ChangeVerdict.WORSE;
  }

  @Override
  public String toString() {
    MetricKey metric = series.column().metricKey();
    return "%s %s shifted %s (%s) at run %s, %s: from %s to %s, for %s runs"
        .formatted(
            series.latest().getName(),
            metric.getLabel(),
            MetricChange.formatSigned(getPercent()),
            getVerdict().getLabel(),
            firstRun.runNumber(),
            firstRun.runId(),
            metric.getUnit().format(before),
            metric.getUnit().format(after),
            runsSince);
  }
}
