package dev.pacemark.suites;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import dev.pacemark.testing.ScenarioLauncher;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Tests a sweep scenario with both engines on the class path. */
class SweepScenarioTest {
  @Test
  @Timeout(60)
  void sweepIsSkippedOnLiveTarget(@TempDir Path outputDirectory) throws IOException {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      TestExecutionSummary summary =
          ScenarioLauncher.runScenarios(
              selectClass(WhatIfScenarios.class),
              outputDirectory,
              Map.of("pacemark.url", "http://127.0.0.1:" + server.getLocalPort()));

      assertThat(summary.getTestsAbortedCount()).isOne();
      assertThat(outputDirectory.resolve("summary.csv")).doesNotExist();
    }
  }
}
