package dev.pacemark.storage.telemetry;

import dev.pacemark.common.csv.TableReader;
import dev.pacemark.common.csv.TableRow;
import dev.pacemark.common.csv.TimestampCodec;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ErrorCode;
import dev.pacemark.common.error.Problem;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.model.telemetry.NvidiaSmiParser;
import dev.pacemark.model.telemetry.SeriesKey;
import dev.pacemark.model.telemetry.Telemetry;
import dev.pacemark.model.telemetry.TelemetryRecorder;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.FilenameUtils;

/** Reads saved telemetry: {@code telemetry.csv} and nvidia-smi CSV logs. */
final class TelemetryLogReader {
  private static final TableReader.TableSchema SCHEMA =
      new TableReader.TableSchema(
          List.of(List.of("time", "node", "device", "metric", "value"), List.of("timestamp")),
          Set.of(),
          1024);
  private static final int MAX_PROBLEMS = 20;

  private final ZoneId zone;
  private final Map<String, Double> clockSkewSeconds;
  private final Consumer<String> notes;
  private final TelemetryRecorder recorder = new TelemetryRecorder();
  private final Map<String, String> fieldsByColumn = new HashMap<>();
  private final Map<String, Path> logsByNode = new HashMap<>();
  private long sampleCount;

  /** {@code zone} applies to timestamps with no offset; a node's skew is how far it was ahead. */
  TelemetryLogReader(ZoneId zone, Map<String, Double> clockSkewSeconds, Consumer<String> notes) {
    this.zone = zone;
    this.clockSkewSeconds = clockSkewSeconds;
    this.notes = notes;
  }

  /** Reads {@code files}, or throws one exception that lists every problem in them. */
  Telemetry read(List<Path> files) {
    ProblemCollector problems = new ProblemCollector();
    for (Path file :
        files.stream().map(path -> path.toAbsolutePath().normalize()).distinct().toList()) {
      long initialCount = sampleCount;
      int initialProblemCount = problems.size();
      for (Problem problem : scan(file)) {
        // A killed logger leaves a truncated last row, which is not an error.
        if (problem.code() == ErrorCode.TRUNCATED_ROW) {
          notes.accept(problem.location() + ": the last row is truncated, and was skipped");
        } else {
          problems.add(problem.code(), problem.location(), problem.message());
        }
      }
      if (problems.size() == initialProblemCount && sampleCount == initialCount) {
        problems.add(TextFile.formatPath(file), "the file has no sample of a supported metric");
      }
    }
    problems.throwIfAny();
    return recorder.drain();
  }

  /** Whether any file was an nvidia-smi log, whose timestamps have no time zone. */
  boolean hasReadGpuLog() {
    return !logsByNode.isEmpty();
  }

  private List<Problem> scan(Path file) {
    ProblemCollector problems = new ProblemCollector();
    TableReader.scan(
        file,
        SCHEMA,
        problems,
        row -> {
          problems.tryRun(row.getLocation(), () -> addRow(file, row));
          if (problems.size() >= MAX_PROBLEMS) {
            throw new BadInputException("stopped reading after " + MAX_PROBLEMS + " errors");
          }
        });
    return problems.toList();
  }

  private void addRow(Path file, TableRow row) {
    if (!row.getColumns().contains("metric")) {
      addGpuRow(getNodeName(file), row);
      return;
    }
    SeriesKey series =
        new SeriesKey(row.getText("node"), row.getText("device"), row.getText("metric"));
    if (series.metric().isEmpty()) {
      throw new BadInputException("the metric cell is empty");
    }
    addSample(
        series,
        parseTime(row, "time", series.node()),
        row.getDouble("value").orElse(Double.NaN),
        row.getDouble(TelemetryWriter.INTERVAL_COLUMN).orElse(0));
  }

  private String getNodeName(Path log) {
    String node = FilenameUtils.getBaseName(log.toString());
    Path firstLog = logsByNode.computeIfAbsent(node, _ -> log);
    // Use the path to distinguish logs that have the same file name.
    return firstLog.equals(log) ? node : FilenameUtils.removeExtension(TextFile.formatPath(log));
  }

  private void addGpuRow(String node, TableRow rawRow) {
    TableRow row =
        rawRow.renameColumns(
            column -> fieldsByColumn.computeIfAbsent(column, NvidiaSmiParser::normalizeField));
    Optional<String> id =
        Stream.of("pci.bus_id", "uuid").filter(row::has).map(row::getText).findFirst();
    String device = row.has("index") ? "gpu" + row.getInt("index").orElseThrow() : id.orElse("gpu");
    double timeSeconds = parseTime(row, "timestamp", node);
    NvidiaSmiParser.parseMetrics(row)
        .forEach((metric, value) ->
            addSample(new SeriesKey(node, device, metric.getLabel()), timeSeconds, value, 0));
  }

  private double parseTime(TableRow row, String column, String node) {
    return TimestampCodec.toSeconds(TimestampCodec.parse(row, column, zone).toInstant())
        - clockSkewSeconds.getOrDefault(node, 0.0);
  }

  private void addSample(
      SeriesKey series, double timeSeconds, double value, double intervalSeconds) {
    if (Double.isFinite(value)) {
      recorder.addSample(series, timeSeconds, value, intervalSeconds);
      sampleCount++;
    }
  }
}
