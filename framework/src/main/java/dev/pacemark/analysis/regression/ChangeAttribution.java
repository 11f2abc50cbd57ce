package dev.pacemark.analysis.regression;

import static dev.pacemark.model.metric.Unit.COUNT;
import static java.util.stream.Collectors.joining;
import static org.apache.commons.lang3.StringUtils.isNoneEmpty;

import dev.pacemark.model.result.ServerMetadata;
import dev.pacemark.model.result.ServerMetadata.GpuState;
import dev.pacemark.model.result.TargetKind;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Whether the code or the cluster has changed since a test last passed.
 *
 * @param reason the evidence, or why there is none
 */
public record ChangeAttribution(ChangeSource source, String reason) {

  /** Where to investigate first. */
  public enum ChangeSource {
    CODE,
    CLUSTER,
    BOTH,
    UNKNOWN
  }

  /**
   * Compares the metadata of two runs. A difference is a likely cause, not a proven one.
   *
   * @param referenceName the name of the earlier run, such as {@code the baseline}
   */
  public static ChangeAttribution between(
      ServerMetadata before, ServerMetadata after, String referenceName) {
    TargetKind target = before.target();
    if (target != null && after.target() != null && target != after.target()) {
      return new ChangeAttribution(
          ChangeSource.UNKNOWN, "the target of " + referenceName + " was " + target.getLabel());
    }
    List<String> code = before.diff(after).listSoftwareChanges();
    List<String> cluster = new ArrayList<>(before.diff(after).listClusterChanges());
    cluster.addAll(diffGpuState(before.gpuState(), after.gpuState()));
    if (code.isEmpty() && cluster.isEmpty()) {
      String reason =
          isNoneEmpty(before.server().version(), after.server().version())
              ? "no recorded version, flag, node or transport differs from "
              : "the server's version and flags are not known for both this run and ";
      return new ChangeAttribution(ChangeSource.UNKNOWN, reason + referenceName);
    }
    ChangeSource source =
        cluster.isEmpty()
            ? ChangeSource.CODE
            : code.isEmpty() ? ChangeSource.CLUSTER : ChangeSource.BOTH;
    String changes = Stream.concat(code.stream(), cluster.stream()).collect(joining("; "));
    return new ChangeAttribution(source, "changed since " + referenceName + ": " + changes);
  }

  /** Without an earlier run, GPU throttling is the only available evidence. */
  public static ChangeAttribution of(ServerMetadata after) {
    List<String> changes = diffGpuState(ServerMetadata.UNKNOWN.gpuState(), after.gpuState());
    return changes.isEmpty()
        ? new ChangeAttribution(
            ChangeSource.UNKNOWN, "there is no baseline or earlier pass to compare it with")
        : new ChangeAttribution(ChangeSource.CLUSTER, changes.getFirst());
  }

  private static List<String> diffGpuState(GpuState before, GpuState after) {
    List<String> changes = new ArrayList<>();
    if (DiagnosticSignal.isThrottled(before.throttledPercent(), after.throttledPercent())) {
      String percent = COUNT.format(after.throttledPercent());
      changes.add("the GPUs were throttled for " + percent + "% of the time");
    }
    if (DiagnosticSignal.isClockLower(before.smClockMhz(), after.smClockMhz())) {
      String clocks = COUNT.format(before.smClockMhz()) + " -> " + COUNT.format(after.smClockMhz());
      changes.add("SM clock: " + clocks + " MHz");
    }
    return changes;
  }
}
