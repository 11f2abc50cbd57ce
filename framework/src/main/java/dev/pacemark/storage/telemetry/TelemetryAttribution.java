package dev.pacemark.storage.telemetry;

import dev.pacemark.common.csv.CsvColumn;
import dev.pacemark.common.io.AtomicFile;
import dev.pacemark.model.telemetry.SeriesKey;
import dev.pacemark.model.telemetry.SeriesStatistics;
import dev.pacemark.model.telemetry.Telemetry;
import dev.pacemark.model.telemetry.TelemetrySummary;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Summarizes telemetry over each case's window, and writes {@code attribution.csv}. */
public final class TelemetryAttribution {
  public static final String FILE_NAME = "attribution.csv";

  private record Row(CaseWindow window, SeriesStatistics stats, double controlMean) {}

  private static final List<CsvColumn<Row>> COLUMNS =
      List.of(
          CsvColumn.of("case_id", row -> row.window.caseId()),
          CsvColumn.of("node", row -> row.stats.series().node()),
          CsvColumn.of("device", row -> row.stats.series().device()),
          CsvColumn.of("metric", row -> row.stats.series().metric()),
          CsvColumn.ofDecimal("mean", row -> row.stats.mean()),
          CsvColumn.ofDecimal("max", row -> row.stats.max()),
          CsvColumn.of("samples", row -> row.stats.sampleCount()),
          CsvColumn.ofDecimal(
              "change_vs_control_pct", row -> 100 * (row.stats.mean() / row.controlMean - 1)),
          CsvColumn.ofDecimal("min", row -> row.stats.min()),
          CsvColumn.of("repetition", row -> row.window.repetition()),
          CsvColumn.of("scenario", row -> row.window.scenario()));

  private final Map<CaseWindow, TelemetrySummary> summaries = new LinkedHashMap<>();

  public TelemetryAttribution(List<CaseWindow> cases, Telemetry telemetry) {
    this(cases, caseWindow -> telemetry.summarize(caseWindow.window()));
  }

  TelemetryAttribution(List<CaseWindow> cases, Function<CaseWindow, TelemetrySummary> summarizer) {
    cases.forEach(caseWindow -> summaries.put(caseWindow, summarizer.apply(caseWindow)));
  }

  Map<CaseWindow, TelemetrySummary> getSummaries() {
    return Collections.unmodifiableMap(summaries);
  }

  public void write(Path file) {
    AtomicFile.write(
        file,
        out -> {
          out.write(CsvColumn.formatHeader(COLUMNS));
          for (Map.Entry<CaseWindow, TelemetrySummary> entry : summaries.entrySet()) {
            out.write(CsvColumn.formatRows(COLUMNS, createRows(entry.getKey(), entry.getValue())));
          }
        });
  }

  private List<Row> createRows(CaseWindow window, TelemetrySummary summary) {
    Map<SeriesKey, Double> controlMeans = new HashMap<>();
    summaries.entrySet().stream()
        .filter(other -> other.getKey().isControlOf(window))
        .flatMap(control -> control.getValue().statistics().stream())
        .forEach(stats -> controlMeans.put(stats.series(), stats.mean()));
    return summary.statistics().stream()
        .map(stats -> new Row(window, stats, controlMeans.getOrDefault(stats.series(), Double.NaN)))
        .toList();
  }
}
