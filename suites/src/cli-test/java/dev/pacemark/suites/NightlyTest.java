package dev.pacemark.suites;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;

import dev.pacemark.testing.ScenarioLauncher;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Verifies that the {@code Nightly} example passes against its committed simulator baseline. */
class NightlyTest {
  @Test
  void passesOnSimulatorAgainstCommittedBaseline(@TempDir Path outputDirectory) {
    TestExecutionSummary summary =
        ScenarioLauncher.runScenarios(selectClass(Nightly.class), outputDirectory, Map.of());

    assertThat(summary.getFailures())
        .extracting(TestExecutionSummary.Failure::getException)
        .isEmpty();
    assertThat(summary.getTestsSucceededCount()).isEqualTo(6);
  }
}
