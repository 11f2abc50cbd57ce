package dev.pacemark.suites;

import static dev.pacemark.metric.Metrics.TTFT;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.result.Run;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.workload.Workload;

/** Measures the prefix cache's benefit for multi-turn conversations with a shared system prompt. */
@Deployment("dsv4pro-2node.json")
class ConversationScenarios {

  /** The prompt grows with each turn, but only the uncached suffix is prefilled. */
  @Scenario
  void aCachedHistoryIsNotPrefilledAgain(Bench bench) {
    Workload workload = Workload.tokens(4096, 128).concurrency(4).requests(16).think(ofSeconds(2));
    Run uncachedRun = bench.run("strangers", workload);
    Run conversationRun = bench.run("chat", workload.prefix(3584).turns(4));

    assertThat(conversationRun).meets(TTFT.p50().atMost(uncachedRun.time(TTFT.p50()).dividedBy(2)));
  }
}
