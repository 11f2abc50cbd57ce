package dev.pacemark.execution.discovery;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.model.load.CaseTable;
import dev.pacemark.model.metric.AbsoluteLimit;
import dev.pacemark.model.result.RecordedCaseTable;
import dev.pacemark.model.result.TestName;
import dev.pacemark.result.Run;
import dev.pacemark.scenario.Bench;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * A validated scenario.
 *
 * @param table its cases; empty if it only runs workloads through a {@link Bench}
 * @param recording the results to compare the cases of {@code table} with
 * @param bounds the bounds from the class, the method and the settings
 * @param methodBounds the bounds from the method only
 * @param scenarioBody the scenario method; the run is empty if there is no table
 * @param fileResolver resolves file names used by the scenario's code
 * @param inputs the files that were read, other than the deployment's
 */
public record ScenarioSpec(
    TestName name,
    TargetContext targetContext,
    Optional<CaseTable> table,
    Optional<RecordedCaseTable> recording,
    List<AbsoluteLimit> bounds,
    List<AbsoluteLimit> methodBounds,
    List<RecordingTolerance> tolerances,
    BiConsumer<Optional<Run>, Bench> scenarioBody,
    Function<String, Path> fileResolver,
    List<Path> inputs) {

  /** Whether every run is compared with a baseline, regardless of the scenario's assertions. */
  public boolean isGatedByBaseline() {
    return targetContext.baseline().filter(DeploymentBaseline::gatesAllCases).isPresent();
  }

  public BadInputException createNoChecksError() {
    return new BadInputException(
        name.toSelector(), "the scenario checked nothing; give it a bound or an assertion");
  }
}
