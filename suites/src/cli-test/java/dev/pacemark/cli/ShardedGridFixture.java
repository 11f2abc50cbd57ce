package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Writes a grid with a capacity search per cell, and compares merged with unsharded results. */
final class ShardedGridFixture {
  private static final Set<String> TIME_DEPENDENT_COLUMNS =
      Set.of("run_id", "started_at", "ended_at", "elapsed_s");

  private ShardedGridFixture() {}

  static String writeGrid(CliRunner cliRunner) throws IOException {
    cliRunner.writeLinearDeployment("--disable-overlap-schedule");
    cliRunner.writeFile("cases.csv", "case_id,isl,osl\nshort,10,20\nlong,100,20\n");
    return cliRunner.writeFile(
        "grid.json",
        """
        {"deployment": "linear.json",
         "cells": {"one": {"args": "--tp-size 1", "table": "cases.csv"},
                   "two": {"args": "--tp-size 2", "table": "cases.csv"}},
         "vary": {"--max-running-requests": [2, 8]},
         "capacity": {"slo": ["e2e.mean <= 600ms"], "up_to": 32}, "gpu_hour_price": 2}
        """);
  }

  static void assertSameResults(CliRunner.Result mergedResult, CliRunner.Result unshardedResult)
      throws IOException {
    assertThat(mergedResult.exitCode())
        .as(mergedResult.consoleOutput())
        .isEqualTo(unshardedResult.exitCode());
    assertThat(readDeterministicColumns(mergedResult))
        .isNotEmpty()
        .isEqualTo(readDeterministicColumns(unshardedResult));
    for (String fileName : List.of("requests.csv", "capacity.csv", "usage.csv")) {
      if (Files.exists(unshardedResult.outputDirectory().resolve(fileName))) {
        assertThat(mergedResult.outputDirectory().resolve(fileName))
            .hasSameTextualContentAs(unshardedResult.outputDirectory().resolve(fileName));
      }
    }
  }

  private static List<Map<String, String>> readDeterministicColumns(CliRunner.Result result)
      throws IOException {
    List<Map<String, String>> rows = result.readCsv("summary.csv");
    rows.forEach(row -> row.keySet().removeAll(TIME_DEPENDENT_COLUMNS));
    return rows;
  }
}
