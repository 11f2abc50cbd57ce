package dev.pacemark.execution.task;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.pacemark.analysis.check.Check;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.execution.discovery.RecordingTolerance;
import dev.pacemark.input.config.RunConfig;
import dev.pacemark.input.deployment.DeploymentFile;
import dev.pacemark.input.table.CaseTableReader;
import dev.pacemark.model.deployment.DeploymentSpec;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.ConcurrentCases;
import dev.pacemark.model.metric.BoundParser;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.model.result.RecordedCaseTable;
import dev.pacemark.target.measurement.RepetitionMeasurer;
import dev.pacemark.target.spi.ServerLaunchListener;
import dev.pacemark.target.spi.Target;
import dev.pacemark.testing.FakeTargetProvider;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Checks results of the fake target, whose TTFT is 1 ms per prompt token and whose TPOT is 10 ms.
 */
class CaseEvaluatorTest {

  private static final RecordedCaseTable RECORDING =
      CaseTableReader.readRecording(
          Path.of("src/test/resources/recorded.csv"), new ProblemCollector());

  private static CaseResult measure(String caseId) {
    CaseSpec caseSpec =
        RECORDING.table().getCases().stream()
            .filter(spec -> spec.id().equals(caseId))
            .findFirst()
            .orElseThrow();
    DeploymentSpec deployment = DeploymentFile.read(Path.of("src/test/resources/lab.json"));
    try (Target target =
        new FakeTargetProvider()
            .prepare(deployment, RunConfig.parse(Map.of()).target())
            .open(ServerLaunchListener.NONE)) {
      return CaseResult.ofMeasured(
          RepetitionMeasurer.measure(target, new ConcurrentCases(List.of(caseSpec)), 1, 1));
    }
  }

  private static List<Check> checkRecording(
      String tolerance, Set<String> excludedIds, boolean isSimulated) {
    RecordingTolerance within =
        new RecordingTolerance(BoundParser.parseTolerance(tolerance), excludedIds, "outlier");
    return new CaseEvaluator(List.of(), Optional.of(RECORDING), List.of(within), isSimulated)
        .evaluate(measure("slow_then"));
  }

  @Test
  void boundOnUndefinedMetricIsOmitted() {
    CaseEvaluator evaluator =
        CaseEvaluator.ofBounds(
            List.of(
                BoundParser.parseLimit("ttft.max <= 150ms"),
                BoundParser.parseLimit("tpot.mean <= 20ms")));

    assertThat(evaluator.evaluate(measure("seen")))
        .extracting(Check::subject, Check::status)
        .containsExactly(tuple("ttft.max", Check.Status.MET));
    assertThat(evaluator.evaluate(measure("slow_then")))
        .extracting(Check::subject, Check::status)
        .containsExactly(
            tuple("ttft.max", Check.Status.MISSED), tuple("tpot.mean", Check.Status.MET));
  }

  /** The case takes 200 ms, and its recording 400 ms. */
  @ParameterizedTest
  @CsvSource({"true, MISSED", "false, MET"})
  void onlySimulationMustNotBeFasterThanRecording(boolean isSimulated, Check.Status expected) {
    assertThat(checkRecording("ttft.mean 10%", Set.of(), isSimulated))
        .extracting(Check::status)
        .containsExactly(expected);
  }

  @Test
  void excludedCaseIsSkippedWithReason() {
    assertThat(checkRecording("ttft.mean 10%", Set.of("slow_then"), true))
        .extracting(Check::status, Check::detail)
        .containsExactly(tuple(Check.Status.SKIPPED, "excluded: outlier"));
  }

  @Test
  void unrecordedMetricIsSkipped() {
    assertThat(checkRecording("ttft.p99 10%", Set.of(), true))
        .extracting(Check::status)
        .containsExactly(Check.Status.SKIPPED);
  }
}
