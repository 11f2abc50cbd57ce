package dev.pacemark.storage.results;

import dev.pacemark.common.csv.CsvFile;
import dev.pacemark.common.csv.CsvRow;
import dev.pacemark.common.csv.DecimalSeparator;
import dev.pacemark.common.csv.TableRow;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.input.table.SummaryColumns;
import dev.pacemark.storage.telemetry.CaseWindow;
import dev.pacemark.storage.telemetry.StreamingAttributor;
import dev.pacemark.storage.telemetry.TelemetryAttribution;
import dev.pacemark.storage.telemetry.TelemetryWriter;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Builds the run-wide files from the per-case files. A missing or corrupt input is reported as a
 * finding and never prevents the report.
 */
record ResultsFinalizer(Path directory, RunManifest manifest) {

  /** Returns the write failures, to be thrown after the report is written. */
  List<UncheckedIOException> finalizeResults() throws IOException {
    CsvFile summary = new CsvFile(directory.resolve(SummaryFile.FILE_NAME));
    List<CsvRow> rows = manifest.listsFile(SummaryFile.FILE_NAME) ? summary.readRows() : List.of();
    return Stream.concat(
            tryWrite(RequestsCsvWriter.FILE_NAME, file -> concatRequestFiles(file, rows)),
            tryWrite(TelemetryAttribution.FILE_NAME, file -> attributeTelemetry(file, rows)))
        .toList();
  }

  /** Returns the row's {@code bench_file}, if it exists inside {@code directory}. */
  static Optional<Path> findRequestsFile(CsvRow row, Path directory) {
    String name = row.get(SummaryColumns.REQUESTS_FILE);
    return name.matches("cases(/\\w[\\w.-]*+)++")
        ? Optional.of(directory.resolve(name)).filter(Files::isRegularFile)
        : Optional.empty();
  }

  private void concatRequestFiles(Path output, List<CsvRow> rows) {
    Map<Path, String> modeByFile = new LinkedHashMap<>();
    for (CsvRow row : rows) {
      Optional<Path> requestsFile = findRequestsFile(row, directory);
      requestsFile.ifPresent(file -> modeByFile.put(file, row.get(SummaryColumns.MODE)));
      if (requestsFile.isEmpty() && !row.get(SummaryColumns.REQUESTS_FILE).isEmpty()) {
        manifest.addFinding(
            RequestsCsvWriter.FILE_NAME,
            "it omits the cases whose requests file under cases/ is missing");
      }
    }
    if (!modeByFile.isEmpty()) {
      RequestsCsvWriter.concatFiles(output, modeByFile);
    }
  }

  /** Reads the samples from disk, since a resumed run holds only some in memory. */
  private void attributeTelemetry(Path output, List<CsvRow> rows) {
    Path telemetryFile = directory.resolve(TelemetryWriter.FILE_NAME);
    if (manifest.listsFile(TelemetryWriter.FILE_NAME) && Files.exists(telemetryFile)) {
      List<CaseWindow> windows = rows.stream().flatMap(row -> parseWindow(row).stream()).toList();
      Consumer<String> warnings = message -> manifest.addFinding("telemetry", message);
      StreamingAttributor.attribute(telemetryFile, windows, warnings).write(output);
    }
  }

  private static Optional<CaseWindow> parseWindow(CsvRow row) {
    TableRow cells = new TableRow(SummaryFile.FILE_NAME, 0, row.cells(), DecimalSeparator.POINT);
    return new ProblemCollector()
        .tryGet("", () -> CaseWindow.parse(cells, ZoneOffset.UTC))
        .orElse(Optional.empty());
  }

  private Stream<UncheckedIOException> tryWrite(String name, Consumer<Path> writer) {
    try {
      writer.accept(directory.resolve(name));
      return Stream.empty();
    } catch (UncheckedIOException e) {
      manifest.addFinding(name, String.valueOf(e.getMessage()));
      return Stream.of(e);
    }
  }
}
