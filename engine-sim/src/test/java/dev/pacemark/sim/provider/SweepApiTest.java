package dev.pacemark.sim.provider;

import static dev.pacemark.metric.Metrics.E2E;
import static dev.pacemark.metric.Metrics.OUTPUT_THROUGHPUT;
import static dev.pacemark.metric.Metrics.TTFT;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.result.Sweep;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.testing.ScenarioLauncher;
import dev.pacemark.workload.Workload;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Tests the failure modes of scenarios that assert on a sweep. */
class SweepApiTest {
  /** The inputs of the example suites, which include a synthetic sweep and a manifest. */
  static final Path EXAMPLE_DIRECTORY =
      Path.of("../suites/src/test/resources").toAbsolutePath().normalize();

  @TempDir private Path outputDirectory;

  static class SweepsTestCase {
    private static String resolveExample(String name) {
      return EXAMPLE_DIRECTORY.resolve(name).toString();
    }

    private static Sweep runSweep(Bench bench) {
      return bench.sweep(resolveExample("synthetic-sweep/grid.json")).modes("none").run();
    }

    @Scenario
    void wrongRanking(Bench bench) {
      Sweep sweep = runSweep(bench);
      assertThat(sweep).ranks("none", OUTPUT_THROUGHPUT, "tp4_mns32", "tp1_mns16");
      assertThat(sweep).ranks("none", E2E.mean(), "tp1_mns16", "tp4_mns16", "tp2_mns16");
    }

    @Scenario
    void tiedRanking(Bench bench) {
      assertThat(runSweep(bench)).ranks("none", E2E.mean(), "tp1_mns16", "tp1_mns16");
    }

    @Scenario
    void missedBound(Bench bench) {
      assertThat(runSweep(bench).run("tp4_mns16", "none")).meets(TTFT.p95().atMost(ofMillis(100)));
    }

    @Scenario
    void unknownCell(Bench bench) {
      runSweep(bench).run("tp3", "none");
    }

    @Scenario
    void unknownMode(Bench bench) {
      runSweep(bench).best("joint");
    }

    @Scenario
    void noAssertion(Bench bench) {
      runSweep(bench);
    }

    @Scenario
    void duplicateSweep(Bench bench) {
      runSweep(bench);
      runSweep(bench);
    }

    @Scenario
    void noDeployment(Bench bench) {
      bench.run("plain", Workload.tokens(8, 8));
    }

    @Scenario
    void missingManifestFiles(Bench bench) {
      bench
          .sweep(resolveExample("qwen3-30b-manifest.json"))
          .models(resolveExample("synthetic-sweep/models"))
          .map("/home/user/tuner", resolveExample("synthetic-sweep"))
          .run();
    }
  }

  private TestExecutionSummary runScenario(String scenarioName) {
    return ScenarioLauncher.runScenarios(
        DiscoverySelectors.selectMethod(SweepsTestCase.class, scenarioName, Bench.class),
        outputDirectory,
        Map.of());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "wrongRanking|AssertionError|ranking missed 1 of 3 bounds (sim, mode none)",
        "tiedRanking|AssertionError|FAIL  e2e.mean of tp1_mns16",
        "missedBound|AssertionError|tp4_mns16 missed 1 of 1 bound (sim, seed 1, mode none, 129 of"
            + " 129",
        "unknownCell|BadInputException|the sweep has no cell 'tp3'",
        "unknownMode|BadInputException|unknown mode 'joint'",
        "noAssertion|BadInputException|the scenario checked nothing",
        "duplicateSweep|BadInputException|has already run in the mode none",
        "noDeployment|BadInputException|no target is set",
        "missingManifestFiles|BadInputException|synthetic-sweep/runs/frontier-fused-moe-profile-v0"
      })
  void failingScenarioThrowsExpectedException(
      String scenarioName, String expectedType, String expectedMessage) {
    assertThat(runScenario(scenarioName).getFailures())
        .singleElement()
        .satisfies(failure -> {
          assertThat(failure.getException()).hasMessageContaining(expectedMessage);
          assertThat(failure.getException().getClass().getSimpleName()).isEqualTo(expectedType);
        });
  }
}
