package dev.pacemark.suites;

import static dev.pacemark.metric.Metrics.INPUT_THROUGHPUT;
import static dev.pacemark.metric.Metrics.OUTPUT_THROUGHPUT;
import static dev.pacemark.metric.Metrics.TPOT;
import static dev.pacemark.metric.Metrics.TTFT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pacemark.result.Baseline;
import dev.pacemark.result.Run;
import dev.pacemark.scenario.Cases;
import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Scenario;

/**
 * Nightly regression test against the accepted results in {@code baselines}. It requires a baseline
 * for its deployment and target, so it runs only when selected, as in {@code mvn test
 * -Dpacemark.case=Nightly}.
 */
@Deployment("dsv4pro-2node.json")
class Nightly {
  @Scenario
  @Cases("nightly.tsv")
  void keepsItsPace(Run run, Baseline baseline) {
    if (run.has(TPOT.mean())) {
      assertThat(run)
          .meets(
              TPOT.mean().noWorseThan(baseline, withinPercentage(5)),
              OUTPUT_THROUGHPUT.noWorseThan(baseline, withinPercentage(5)));
    } else {
      assertThat(run)
          .meets(
              TTFT.mean().noWorseThan(baseline, withinPercentage(10)),
              INPUT_THROUGHPUT.noWorseThan(baseline, withinPercentage(10)));
    }
  }
}
