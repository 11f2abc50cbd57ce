package dev.pacemark.suites;

import dev.pacemark.scenario.Cases;
import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Load;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.scenario.Slo;

/** Measures the cluster's prefill and decode speed. The bounds add a margin to measured values. */
@Deployment("dsv4pro-2node.json")
class QuickMapScenarios {

  /** Nine fixed cases and the interference test. Each row defines its own bounds. */
  @Scenario
  @Cases("quick-map.tsv")
  void quickMap() {}

  /** Smoke test that takes seconds on the cluster, and fails on a severe prefill slowdown. */
  @Scenario(tags = "smoke")
  @Load(
      input = {1024, 2048},
      output = 1,
      warmup = 1)
  @Slo("ttft.max <= 1.5s")
  void shortPrefill() {}

  @Scenario
  @Load(
      input = 1024,
      output = 1024,
      concurrency = {16, 64},
      warmup = 1)
  @Slo({"ttft.p95 <= 25s", "tpot.p95 <= 110ms"})
  void decode() {}
}
