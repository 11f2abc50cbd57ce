package dev.pacemark.suites;

import static dev.pacemark.metric.Metrics.ITL;
import static dev.pacemark.metric.Metrics.TPOT;
import static dev.pacemark.metric.Metrics.TTFT;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pacemark.result.Run;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.workload.Workload;

/** Measures how one long prefill affects requests that are decoding. */
@Deployment("dsv4pro-2node.json")
class InterferenceScenarios {

  /**
   * SGLang prioritizes prefill, so every decoding request stalls for the whole prefill. That
   * affects about 1 in 2,000 inter-token latencies, so it shows in TPOT and max ITL but not in p99
   * ITL.
   */
  @Scenario
  void longPrefillDuringDecode(Bench bench) {
    Workload decodeWorkload = Workload.tokens(1024, 1024).concurrency(32).requests(64);
    Run controlRun = bench.run("control", decodeWorkload);
    Run mixedRun =
        bench.run(
            "mixed", decodeWorkload.inject("prefill", Workload.tokens(131072, 1), ofSeconds(40)));

    assertThat(mixedRun)
        .meets(
            TPOT.p95().noWorseThan(controlRun, withinPercentage(75)),
            ITL.p99().noWorseThan(controlRun, withinPercentage(10)),
            ITL.max().atMost(ofSeconds(55)));
    assertThat(mixedRun.injected("prefill")).meets(TTFT.max().atMost(ofSeconds(55)));
  }
}
