package dev.pacemark.storage.telemetry;

import static java.util.stream.Collectors.joining;

import dev.pacemark.common.csv.TableReader;
import dev.pacemark.common.csv.TableRow;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.model.telemetry.Telemetry;
import dev.pacemark.model.telemetry.TelemetrySummary;
import dev.pacemark.model.telemetry.TimeWindow;
import java.nio.file.Path;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;

/** Attributes saved telemetry logs to the rows of a saved summary, and reports assumptions. */
public final class OfflineAttributor {
  private OfflineAttributor() {}

  /**
   * Attributes {@code logFiles} to {@code summaryFile}, or throws if a file is invalid.
   *
   * @param zone for timestamps with no offset; defaults to the summary's offset, else UTC
   * @param clockSkewSeconds by node, how far its clock was ahead of the summary's
   */
  public static TelemetryAttribution attribute(
      Path summaryFile,
      List<Path> logFiles,
      Optional<ZoneId> zone,
      Map<String, Double> clockSkewSeconds,
      Consumer<String> notes) {
    List<CaseWindow> windows = readWindows(summaryFile, zone.orElse(ZoneOffset.UTC), notes);
    ZoneId logZone = zone.orElse(windows.getFirst().offset());
    var reader = new TelemetryLogReader(logZone, clockSkewSeconds, notes);
    Telemetry telemetry = reader.read(logFiles);
    Map<String, TimeWindow> nodeRanges = telemetry.getNodeTimeRanges();
    for (String node : clockSkewSeconds.keySet()) {
      if (!nodeRanges.containsKey(node)) {
        throw new BadInputException(
            "the telemetry logs have no node '%s'; they have %s"
                .formatted(node, String.join(", ", nodeRanges.keySet())));
      }
    }
    TelemetryAttribution attribution = new TelemetryAttribution(windows, telemetry);
    Set<String> unmatchedNodes = new TreeSet<>(nodeRanges.keySet());
    for (TelemetrySummary summary : attribution.getSummaries().values()) {
      summary.statistics().forEach(stats -> unmatchedNodes.remove(stats.series().node()));
    }
    if (!unmatchedNodes.isEmpty()) {
      String message =
          "%s lies in a case's window (%s); times with no zone were read as %s, which --timezone changes"
              .formatted(
                  unmatchedNodes.stream()
                      .map(node -> "no sample of " + node + " (" + nodeRanges.get(node) + ")")
                      .collect(joining(" and ")),
                  windows.stream().map(CaseWindow::window).reduce(TimeWindow::merge).orElseThrow(),
                  logZone);
      if (unmatchedNodes.size() == nodeRanges.size()) {
        throw new BadInputException(message);
      }
      notes.accept(message);
    } else if (zone.isEmpty() && reader.hasReadGpuLog()) {
      // A full-day log overlaps every window in any time zone, so a wrong zone goes undetected.
      notes.accept(
          "nvidia-smi logs a node's local time, which was read as "
              + ZoneId.ofOffset("UTC", windows.getFirst().offset())
              + " like the summary's; --timezone changes that");
    }
    attribution.getSummaries().entrySet().stream()
        .filter(entry -> entry.getValue().statistics().isEmpty())
        .forEach(entry -> notes.accept(entry.getKey().caseId() + ": no sample lies in its window"));
    return attribution;
  }

  private static List<CaseWindow> readWindows(
      Path summaryFile, ZoneId zone, Consumer<String> notes) {
    ProblemCollector problems = new ProblemCollector();
    List<CaseWindow> windows = new ArrayList<>();
    for (TableRow row : TableReader.read(summaryFile, List.of("case_id"), problems)) {
      String location = row.getLocation();
      Runnable onSkip =
          () ->
              notes.accept(
                  location
                      + ": "
                      + row.getText("case_id")
                      + " has no measured window, and was skipped");
      problems.tryRun(
          location, () -> CaseWindow.parse(row, zone).ifPresentOrElse(windows::add, onSkip));
    }
    problems.throwIfAny();
    if (windows.isEmpty()) {
      throw new BadInputException(
          TextFile.formatPath(summaryFile),
          "no row is a live measurement with measurement_started_at and measurement_ended_at, or"
              + " started_at and ended_at");
    }
    if (!windows.stream().allMatch(CaseWindow::measurementOnly)) {
      notes.accept(
          "Rows with no measurement window use started_at and ended_at, which include"
              + " start-up and warm-up.");
    }
    return windows;
  }
}
