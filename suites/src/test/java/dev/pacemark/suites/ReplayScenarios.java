package dev.pacemark.suites;

import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Replay;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.scenario.Slo;

/** Replays a synthetic trace of arrival times and token lengths. */
@Deployment("dsv4pro-2node.json")
class ReplayScenarios {

  /** The trace was generated for a much smaller model, so it is replayed at 0.1x speed. */
  @Scenario(tags = "synthetic")
  @Replay(value = "synthetic-sweep/tp1-trace.csv", speed = 0.1)
  @Slo({"ttft.p95 <= 3s", "tpot.p95 <= 60ms"})
  void openTraffic() {}
}
