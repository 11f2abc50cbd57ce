package dev.pacemark.cli;

import dev.pacemark.input.config.RunConfig;
import dev.pacemark.model.metric.Unit;
import dev.pacemark.storage.telemetry.OfflineAttributor;
import dev.pacemark.storage.telemetry.TelemetryAttribution;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Aggregates saved hardware counters over a summary's measurement windows. */
@Command(
    name = "attribute",
    description = "Aggregates saved hardware counters over the measurement windows of a summary.",
    footer = "%nExample:%n  pacemark attribute phase2.csv gpu-a.csv gpu-b.csv --clock gpu-b=+30s")
final class AttributeCommand extends BaseCommand {
  /** A signed duration. It is parsed late, so that all invalid options are reported together. */
  record ClockOffset(String text) {
    double toSeconds() {
      int sign = text.startsWith("-") ? -1 : 1;
      return sign * Unit.MILLISECONDS.parse(text.replaceFirst("^[-+]", "")) / 1000;
    }
  }

  @Parameters(index = "0", paramLabel = "SUMMARY", description = "A summary with time windows.")
  private Path summary = REQUIRED_PATH;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COUNTERS",
      description = "A telemetry.csv, or nvidia-smi's CSV log, named after its node.")
  private List<Path> counterFiles = new ArrayList<>();

  @Option(
      names = "--timezone",
      paramLabel = "ZONE",
      description =
          "The zone of timestamps without one, such as +08:00 or Asia/Shanghai. Default: the"
              + " summary's.")
  private @Nullable ZoneId zone;

  @Option(
      names = "--clock",
      paramLabel = "NODE=TIME",
      description =
          "A node's clock offset, positive if ahead, such as gpu-b=+30s or gpu-b=-2s. Repeatable.")
  private Map<String, ClockOffset> clockOffsets = new LinkedHashMap<>();

  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "The directory for attribution.csv. Default: a new one under pacemark-results.")
  @Nullable String outputDirectory;

  // Ignored; accepted so that a script can pass these options to every command.
  @Option(
      names = {"--no-report", "--summary-only"},
      hidden = true)
  boolean noReport;

  @Override
  public Integer call() {
    RunConfig config = parseConfig();
    var problems = config.createProblemCollector();
    Map<String, Double> offsetSeconds = new HashMap<>();
    clockOffsets.forEach((node, offset) ->
        problems.tryRun("--clock", () -> offsetSeconds.put(node, offset.toSeconds())));
    problems.throwIfAny();
    TelemetryAttribution attribution =
        OfflineAttributor.attribute(
            summary, counterFiles, Optional.ofNullable(zone), offsetSeconds, getErr()::println);
    Path file = config.output().directory().resolve(TelemetryAttribution.FILE_NAME);
    attribution.write(file);
    getErr().println("Pacemark attribution: " + file.toAbsolutePath().normalize());
    return 0;
  }
}
