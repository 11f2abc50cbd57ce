package dev.pacemark.suites;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.result.Sweep;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Scenario;

/** Finds the server flags with the highest capacity, by a simulated capacity search per cell. */
class ConfigurationScenarios {

  /** The effect of the chunk size is smaller than the calibration's uncertainty. */
  @Scenario(tags = "capacity")
  void aLargeBatchCarriesTheMost(Bench bench) {
    Sweep sweep = bench.sweep("configurations.json").run();

    assertThat(sweep.best("none"))
        .contains(
            "chat,chunked-prefill-size=2048,max-running-requests=64",
            "chat,chunked-prefill-size=8192,max-running-requests=64")
        .noneMatch(cellName -> cellName.endsWith("max-running-requests=16"));
    assertThat(sweep.capacity(sweep.best("none").get(0), "none")).isAtLeast(32);
  }
}
