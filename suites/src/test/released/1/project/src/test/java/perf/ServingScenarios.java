package perf;

import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Load;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.scenario.Slo;

@Deployment("deployment.json")
class ServingScenarios {

  /** Two tests: short chats from one client, and from four. Put in your own loads and limits. */
  @Scenario
  @Load(
      input = 256,
      output = 32,
      concurrency = {1, 4},
      requests = 16,
      warmup = 1)
  @Slo({"ttft.p95 <= 2s", "tpot.mean <= 100ms"})
  void chat() {}
}
