package dev.pacemark.suites;

import static dev.pacemark.metric.Metrics.E2E;
import static dev.pacemark.metric.Metrics.TPOT;
import static dev.pacemark.metric.Metrics.TTFT;
import static java.time.Duration.ofMillis;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pacemark.result.Sweep;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Scenario;

/**
 * Ranks four serving configurations of one model, and tests whether measured kernel curves change
 * the ranking. The profiles, curves and traces are synthetic: see {@link SyntheticSweepGenerator}.
 */
class WhatIfScenarios {
  private static final String GRID_FILE = "synthetic-sweep/grid.json";

  /**
   * With the slow profiled all-reduce, more GPUs increase latency; with the curve, they reduce it.
   */
  @Scenario(tags = "synthetic")
  void aFasterAllReduceTurnsTheRankingAround(Bench bench) {
    Sweep sweep = bench.sweep(GRID_FILE).modes("none", "joint").run();

    assertThat(sweep)
        .ranks("none", E2E.mean(), "tp1_mns16", "tp2_mns16", "tp4_mns32", "tp4_mns16")
        .ranks("joint", TTFT.mean(), "tp4_mns32", "tp4_mns16", "tp2_mns16", "tp1_mns16");
    assertThat(sweep.run("tp4_mns32", "joint"))
        .meets(
            TTFT.p95().atMost(ofMillis(100)),
            TPOT.p95().atMost(ofMillis(10)),
            E2E.mean().noWorseThan(sweep.run("tp1_mns16", "joint"), withinPercentage(0)));
  }
}
