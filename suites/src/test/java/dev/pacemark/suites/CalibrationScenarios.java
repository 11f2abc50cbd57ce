package dev.pacemark.suites;

import static dev.pacemark.metric.Metrics.E2E;
import static dev.pacemark.metric.Metrics.TPOT;
import static dev.pacemark.metric.Metrics.TTFT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pacemark.result.Accuracy;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Recorded;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.scenario.Within;

/** Calibrates the simulator on phase 1 (day 1), and checks its predictions for phase 2 (day 2). */
@Deployment("dsv4pro-2node.json")
class CalibrationScenarios {
  private static final String WARM_CACHE_CASE_ID = "long_output_decode_1k_to_4k_c16";
  private static final String WARM_CACHE_REASON =
      "its prompts were probably still cached from the case before it: mean TTFT was 1.7 s, against"
          + " 4.7 s for the same prompts in phase 1";

  @Scenario(tags = "calibration")
  void predictsTheNextDay(Bench bench) {
    Accuracy accuracy = bench.calibrate("phase1.csv").holdout("phase2.csv");

    assertThat(accuracy)
        .hasMeanError(TPOT.mean(), withinPercentage(2))
        .hasMeanError(E2E.mean(), withinPercentage(3))
        .hasMedianError(TTFT.mean(), withinPercentage(5));
    assertThat(accuracy.excluding(WARM_CACHE_CASE_ID, WARM_CACHE_REASON))
        .hasMeanError(TTFT.mean(), withinPercentage(5));
  }

  /** On the simulator, checks the calibration per case. On the cluster, detects regressions. */
  @Scenario(tags = "calibration")
  @Recorded("phase2.csv")
  @Within({"tpot.mean 5%", "e2e.mean 8%"})
  @Within(value = "ttft.mean 15%", except = WARM_CACHE_CASE_ID, because = WARM_CACHE_REASON)
  void matchesPhase2() {}
}
