package dev.pacemark.analysis.sweep;

import static java.util.stream.Collectors.joining;

import dev.pacemark.common.error.Problem;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.model.deployment.DeploymentSpec;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.CaseTable;
import dev.pacemark.model.result.LabelledValue;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * One deployment and load of a sweep, or the problems that prevent it from running.
 *
 * @param name {@code baseName}, followed by the varied flags
 * @param baseName the name in the sweep's file
 */
public record SweepCell(
    String name,
    String baseName,
    List<VariedFlag> variedFlags,
    Optional<CellSpec> spec,
    List<Problem> problems) {

  /** This cell's value of a flag that the grid varies; {@code name} has no leading dashes. */
  public record VariedFlag(String name, String value) {}

  /**
   * The deployment and cases of a cell.
   *
   * @param notes how the cell was parsed
   * @param loadFile the file that defines its cases
   */
  public record CellSpec(
      DeploymentSpec deployment, CaseTable cases, Path loadFile, List<LabelledValue> notes) {}

  /** Stores input errors in the cell instead of throwing, so that other cells can run. */
  public static SweepCell of(
      String baseName, List<VariedFlag> variedFlags, String location, Supplier<CellSpec> reader) {
    ProblemCollector problems = new ProblemCollector();
    Optional<CellSpec> spec = problems.tryGet(location, reader);
    return new SweepCell(
        formatName(baseName, variedFlags), baseName, variedFlags, spec, problems.toList());
  }

  /** Returns a name such as {@code chat,max-num-seqs=16}. */
  static String formatName(String baseName, List<VariedFlag> variedFlags) {
    return variedFlags.stream()
        .map(flag -> "," + flag.name + "=" + flag.value)
        .collect(joining("", baseName, ""));
  }

  /** Empty if the cell could not be parsed. */
  List<CaseSpec> getCases() {
    return spec.map(parsed -> parsed.cases().getCases()).orElse(List.of());
  }
}
