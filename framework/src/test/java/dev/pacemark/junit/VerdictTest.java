package dev.pacemark.junit;

import static dev.pacemark.junit.EngineFixture.getTestNames;
import static dev.pacemark.junit.EngineFixture.getThrowables;
import static dev.pacemark.metric.Metrics.ERRORS;
import static dev.pacemark.metric.Metrics.OUTPUT_THROUGHPUT;
import static dev.pacemark.metric.Metrics.TPOT;
import static dev.pacemark.metric.Metrics.TTFT;
import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.assertj.core.api.Assertions.withinPercentage;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import dev.pacemark.common.error.InconclusiveException;
import dev.pacemark.common.error.InvalidRunException;
import dev.pacemark.model.result.Verdict;
import dev.pacemark.result.Run;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Load;
import dev.pacemark.scenario.Recorded;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.scenario.Slo;
import dev.pacemark.scenario.Within;
import dev.pacemark.testing.FakeTargetProvider;
import dev.pacemark.workload.Workload;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.testkit.engine.Events;

class VerdictTest {
  private EngineFixture fixture;

  @Deployment("lab.json")
  static class BoundsTestCase {
    @Scenario
    @Load(input = 2048, output = 64, concurrency = 4)
    @Slo({"ttft.p95 <= 1.5s", "tpot.p95 <= 100ms"})
    void decode() {}

    @Scenario
    @Load(input = 100, output = 2, concurrency = 4)
    @Slo("ttft.mean <= 150ms")
    void shortPrompt() {}

    @Scenario
    void identicalWorkloads(Bench bench) {
      Workload variableWorkload = Workload.tokens(1000, 1).inputMin(1);
      assertThat(bench.run("candidate", variableWorkload))
          .meets(
              TTFT.mean().noWorseThan(bench.run("control", variableWorkload), withinPercentage(1)));
    }

    @Scenario
    @Load(input = 100, output = 1)
    void assertionWithDescription(Run run) {
      assertThat(run).as("description").meets(TTFT.max().atMost(ofMillis(1)));
    }

    @Scenario
    @Load(input = 100, output = 2, concurrency = 4)
    void allowsOneFailure(Run run) {
      assertThat(run).meets(TTFT.max().atMost(ofSeconds(1))).meets(ERRORS.atMost(1));
    }

    @Scenario
    @Load(
        input = 100,
        output = {1, 2})
    @Slo("tpot.mean <= 10ms")
    void partlyApplicableBound() {}

    @Scenario
    @Load(input = 100, output = 1)
    void undefinedMetric(Run run) {
      assertThat(run).meets(TPOT.mean().atLeast(Duration.ZERO));
    }

    @Scenario
    @Load(input = 100, output = 1)
    void catchesBoundViolation(Run run) {
      catchThrowable(() -> assertThat(run).meets(TTFT.max().atMost(ofMillis(1))));
    }

    @Scenario
    @Load(input = 100, output = 1)
    void plainAssertion(Run run) {
      assertThat(run.time(TTFT.max())).isEqualTo(ofMillis(99));
    }

    @Scenario
    void relative(Bench bench) {
      Run control = bench.run("control", Workload.tokens(100, 11));
      Run mixedRun =
          bench.run(
              "mixed",
              Workload.tokens(300, 11).inject("extra", Workload.tokens(50, 1), ofMillis(5)));
      assertThat(mixedRun.injected("extra"))
          .meets(TTFT.mean().noWorseThan(control, withinPercentage(0)));
      assertThat(mixedRun)
          .meets(
              TTFT.mean().noWorseThan(control, withinPercentage(75)),
              OUTPUT_THROUGHPUT.noWorseThan(control, withinPercentage(5)));
    }

    @Scenario
    @Recorded("recorded.csv")
    @Within(value = "ttft.mean 5%", except = "warm", because = "it hit the cache")
    void recorded() {}

    @Scenario
    void calibration(Bench bench) {
      assertThat(bench.calibrate("recorded.csv").folds(3).excluding("warm", "it hit the cache"))
          .hasMeanError(TTFT.mean(), withinPercentage(50))
          .hasWorstError(TTFT.mean(), withinPercentage(200));
    }
  }

  @BeforeEach
  void createFixture(@TempDir Path directory) {
    fixture = new EngineFixture(directory);
  }

  private Events runScenario(String methodName) {
    return fixture.run(selectMethod(BoundsTestCase.class, methodName));
  }

  private Throwable runExpectingFailure(String methodName) {
    List<Throwable> failures = getThrowables(runScenario(methodName));
    assertThat(failures).hasSize(1);
    return failures.get(0);
  }

  @Test
  void failureMessageListsAllBoundsAndRerunCommand() {
    fixture.withSetting("seed", "7").withSetting("url", "http://127.0.0.1:1");

    assertThat(runExpectingFailure("decode"))
        .isInstanceOf(AssertionError.class)
        .hasMessage(
            String.join(
                "\n",
                "decode 2k_to_64_c4 missed 1 of 2 bounds (live, lab, seed 7, 4 of 4 requests"
                    + " completed)",
                "  FAIL  ttft.p95  2.048 s  limit <= 1.5 s   over by 548 ms (37%)  n=4, p50 2.048"
                    + " s, too few samples: p95 needs 59",
                "  ok    tpot.p95  10 ms    limit <= 100 ms                        n=4, too few"
                    + " samples: p95 needs 59",
                "rerun: mvn test -Dpacemark.case='BoundsTestCase#decode[2k_to_64_c4]'"
                    + " -Dpacemark.url=http://127.0.0.1:1 -Dpacemark.seed=7"));
    assertThat(fixture.getOutputDirectory().resolve("summary.csv"))
        .content()
        .contains("2k_to_64_c4");
  }

  @Test
  void failedRequestsFailTestUnlessErrorBoundAllowsThem() throws IOException {
    fixture.withFault("--failing");

    assertThat(runExpectingFailure("shortPrompt"))
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll("3 of 4 requests completed", "1 error (out of memory)");
    assertThat(getThrowables(runScenario("allowsOneFailure"))).isEmpty();
    assertThat(
            getThrowables(
                fixture
                    .withSetting("slo", "errors >= 0")
                    .run(selectMethod(BoundsTestCase.class, "shortPrompt"))))
        .hasSize(1);
  }

  @Test
  void boundSkipsCasesWhereMetricIsUndefined() {
    runScenario("partlyApplicableBound").assertStatistics(stats -> stats.succeeded(2));
  }

  @Test
  void assertionOnUndefinedMetricFails() {
    assertThat(runExpectingFailure("undefinedMetric"))
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("tpot.mean  undefined");
  }

  @Test
  void caughtBoundViolationStillFails() {
    assertThat(runExpectingFailure("catchesBoundViolation")).isInstanceOf(AssertionError.class);
  }

  @Test
  void plainAssertionKeepsMessageAndStackFrame() {
    Throwable failure = runExpectingFailure("plainAssertion");

    assertThat(failure)
        .isInstanceOf(AssertionError.class)
        .hasMessageContainingAll("0.099S", "rerun:");
    assertThat(failure.getStackTrace())
        .anyMatch(frame -> frame.getMethodName().equals("plainAssertion"));
  }

  @Test
  void worseMeansHigherLatencyOrLowerThroughput() {
    assertThat(runExpectingFailure("relative"))
        .hasMessageContainingAll(
            "relative mixed missed 2 of 2 bounds",
            "limit <= control 100 ms + 75%",
            "200% higher",
            "limit >= control 55 tok/s - 5%",
            "50% lower")
        .hasMessageNotContaining("extra");
  }

  @ParameterizedTest
  @CsvSource({
    "--warm-cache, the cache was warm",
    "--unreachable, the cluster is down",
    "--drop-results, did not report 1 of 1 requests"
  })
  void targetFaultMakesRunInvalid(String fault, String cause) throws IOException {
    fixture.withFault(fault);

    assertThat(getThrowables(runScenario("partlyApplicableBound")))
        .hasSize(2)
        .allSatisfy(failure ->
            assertThat(failure)
                .isInstanceOf(InvalidRunException.class)
                .hasMessageContaining(cause));
    assertThat(FakeTargetProvider.EVENTS).containsOnlyOnce("open");
  }

  @Test
  void repetitionsOnBothSidesOfLimitAreInconclusive() throws IOException {
    fixture.withFault("--noisy").withSetting("repeat", "3");

    assertThat(runExpectingFailure("shortPrompt"))
        .isInstanceOf(InconclusiveException.class)
        .hasMessageContainingAll("met in 2 of 3 repetitions", "100 ms / 200 ms / 100 ms");
    fixture.withSetting("inconclusive", "skip");
    runScenario("shortPrompt").assertStatistics(stats -> stats.aborted(1).failed(0));
  }

  @Test
  void maximumOverLimitInOneRepetitionFails() throws IOException {
    fixture.withFault("--noisy").withSetting("repeat", "3").withSetting("slo", "ttft.max <= 150ms");

    assertThat(runExpectingFailure("shortPrompt"))
        .isInstanceOf(AssertionError.class)
        .hasMessageFindingMatch("FAIL +ttft.max +200 ms");
  }

  @Test
  void repetitionsUsePairedComparison() {
    fixture.withSetting("repeat", "5");

    runScenario("identicalWorkloads").assertStatistics(stats -> stats.succeeded(1));
  }

  @Test
  void tokenTimingBoundOnBufferedStreamIsInconclusive() throws IOException {
    fixture.withFault("--buffered").withSetting("slo", "e2e.max <= 1s");

    assertThat(runExpectingFailure("shortPrompt"))
        .isInstanceOf(InconclusiveException.class)
        .hasMessageContainingAll("on 1 of 2 bounds", "arrived in a single burst");
  }

  @Test
  void failureWithDescriptionIsPrintedOnce() {
    assertThat(runExpectingFailure("assertionWithDescription").getMessage())
        .containsOnlyOnce("FAIL");
  }

  @Test
  void recordingToleranceIsTwoSidedForSimulation() {
    Events events = runScenario("recorded");

    assertThat(getTestNames(events.succeeded()))
        .containsExactly("recorded[seen]", "recorded[warm]");
    assertThat(getTestNames(events.failed())).containsExactly("recorded[slow_then]");
    assertThat(getTestNames(events.aborted())).containsExactly("recorded[stopped]");
    assertThat(fixture.getOutputDirectory().resolve("run.log"))
        .content()
        .containsOnlyOnce("in-sample")
        .contains("excluded: it hit the cache", "its status is ABORTED");
  }

  @Test
  void liveServerFasterThanRecordingPasses() {
    fixture.withSetting("url", "http://127.0.0.1:1");

    runScenario("recorded").assertStatistics(stats -> stats.succeeded(3).failed(0));
  }

  @Test
  void calibrationFailureReportsWorstCaseAndExclusions() {
    // When held out, 101 ms is predicted as 215 ms, and 400 ms as 65.5 ms.
    assertThat(runExpectingFailure("calibration"))
        .hasMessageContainingAll(
            "missed 1 of 2 bounds (fitted on recorded.csv, scored in 3 folds)",
            "mean error of ttft.mean",
            "98.25%",
            "worst seen +113%",
            "warm is excluded: it hit the cache");
  }

  @Test
  void exitCodeFollowsMostSevereVerdict() {
    List<Verdict> verdicts = new ArrayList<>();
    List<Integer> exitCodes = new ArrayList<>();
    for (Verdict verdict :
        List.of(
            Verdict.PASSED,
            Verdict.INCONCLUSIVE,
            Verdict.MISSED,
            Verdict.INVALID,
            Verdict.BAD_INPUT)) {
      verdicts.add(verdict);
      exitCodes.add(Verdict.worstOf(verdicts).getExitCode());
    }

    assertThat(exitCodes).containsExactly(0, 4, 1, 3, 2);
  }
}
