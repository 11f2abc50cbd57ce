package dev.pacemark.testing;

import java.nio.file.Path;
import java.util.Map;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs scenarios from a test, ignoring the configuration parameters of the enclosing build. */
public final class ScenarioLauncher {
  private ScenarioLauncher() {}

  public static TestExecutionSummary runScenarios(
      DiscoverySelector selector, Path outputDirectory, Map<String, String> parameters) {
    SummaryGeneratingListener listener = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(selector)
                .enableImplicitConfigurationParameters(false)
                .configurationParameters(
                    Map.of(
                        "pacemark.out",
                        outputDirectory.toString(),
                        "pacemark.summary-only",
                        "true"))
                .configurationParameters(parameters)
                .build(),
            listener);
    return listener.getSummary();
  }
}
