package dev.pacemark.storage.telemetry;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.pacemark.common.csv.CsvWriter;
import dev.pacemark.common.csv.TimestampCodec;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.BoundedLineReader;
import dev.pacemark.model.telemetry.SampleAccumulator;
import dev.pacemark.model.telemetry.SeriesKey;
import dev.pacemark.model.telemetry.TelemetrySummary;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.Reader;
import java.io.StringReader;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.function.Uncheck;
import org.apache.commons.lang3.Validate;

/**
 * Attributes a run's own {@code telemetry.csv} to its cases without storing samples, so the file
 * can be of any size. Corrupt lines are skipped.
 */
public final class StreamingAttributor {
  private record WindowState(
      double startSeconds, double endSeconds, Map<SeriesKey, SampleAccumulator> accumulators) {}

  private final Map<CaseWindow, WindowState> states = new LinkedHashMap<>();

  /** The windows that are open at each window's start time. */
  private final NavigableMap<Double, List<WindowState>> openWindows = new TreeMap<>();

  private final Map<String, SeriesKey> seriesByText = new HashMap<>();
  private long lineCount;
  private long corruptCount;
  private long firstCorruptLine;

  private StreamingAttributor(List<CaseWindow> cases) {
    for (CaseWindow caseWindow : cases) {
      double startSeconds = TimestampCodec.toSeconds(caseWindow.window().start());
      double endSeconds = TimestampCodec.toSeconds(caseWindow.window().end());
      states.put(caseWindow, new WindowState(startSeconds, endSeconds, new TreeMap<>()));
    }
    openWindows.put(Double.NEGATIVE_INFINITY, List.of());
    states.values().stream()
        .sorted(Comparator.comparingDouble(WindowState::startSeconds))
        .forEachOrdered(state ->
            openWindows.put(
                state.startSeconds,
                Stream.concat(openWindows.lastEntry().getValue().stream(), Stream.of(state))
                    .filter(other -> other.endSeconds >= state.startSeconds)
                    .toList()));
  }

  /** Attributes {@code file} to {@code cases}, and reports skipped lines to {@code warnings}. */
  public static TelemetryAttribution attribute(
      Path file, List<CaseWindow> cases, Consumer<String> warnings) {
    StreamingAttributor attributor = new StreamingAttributor(cases);
    String fileName = TelemetryWriter.FILE_NAME;
    try (Reader reader = new InputStreamReader(Files.newInputStream(file), UTF_8)) {
      BoundedLineReader.of(reader, fileName, BoundedLineReader.MAX_LINE_LENGTH)
          .lines()
          .forEach(attributor::processLine);
      if (attributor.corruptCount > 0) {
        warnings.accept(
            "corrupt lines of %s were skipped: %s, the first at line %s"
                .formatted(fileName, attributor.corruptCount, attributor.firstCorruptLine));
      }
    } catch (IOException | UncheckedIOException | BadInputException _) {
      warnings.accept(fileName + " could be read only to line " + attributor.lineCount);
    }
    return new TelemetryAttribution(cases, attributor::summarize);
  }

  private TelemetrySummary summarize(CaseWindow caseWindow) {
    var accumulators = requireNonNull(states.get(caseWindow)).accumulators.values();
    return new TelemetrySummary(
        List.of(),
        accumulators.stream().flatMap(series -> series.toStatistics().stream()).toList());
  }

  private void processLine(String line) {
    try {
      if (++lineCount > 1) {
        addSample(line);
      }
    } catch (UncheckedIOException
        | DateTimeException
        | IllegalArgumentException
        | IndexOutOfBoundsException _) {
      firstCorruptLine = corruptCount++ == 0 ? lineCount : firstCorruptLine;
    }
  }

  private void addSample(String line) {
    int timeEnd = line.indexOf(',');
    int valueEnd = line.lastIndexOf(',');
    int keyEnd = line.lastIndexOf(',', valueEnd - 1);
    double timeSeconds = TimestampCodec.toSeconds(Instant.parse(line.substring(0, timeEnd)));
    String keyCells = line.substring(timeEnd + 1, keyEnd);
    SeriesKey series = seriesByText.computeIfAbsent(keyCells, StreamingAttributor::parseSeriesKey);
    double value = parseNumber(line.substring(keyEnd + 1, valueEnd));
    double intervalSeconds = line.endsWith(",") ? 0 : parseNumber(line.substring(valueEnd + 1));
    for (WindowState state : openWindows.floorEntry(timeSeconds).getValue()) {
      if (timeSeconds <= state.endSeconds) {
        SampleAccumulator accumulator =
            state.accumulators.computeIfAbsent(series, SampleAccumulator::new);
        accumulator.add(timeSeconds, value, intervalSeconds);
      }
    }
  }

  private static double parseNumber(String text) {
    if (!text.chars().allMatch(c -> c == '.' || c == '-' || (c >= '0' && c <= '9'))) {
      throw new NumberFormatException(text);
    }
    return Double.parseDouble(text);
  }

  private static SeriesKey parseSeriesKey(String text) {
    List<String> names =
        Uncheck.get(() -> CsvWriter.FORMAT.parse(new StringReader(text)))
            .getRecords()
            .get(0)
            .stream()
            .map(CsvWriter::unescapeFormula)
            .toList();
    Validate.isTrue(names.size() == 3, "expected a node, a device and a metric");
    return new SeriesKey(names.get(0), names.get(1), names.get(2));
  }
}
