package dev.pacemark.junit;

import dev.pacemark.testing.FakeTargetProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.platform.engine.DiscoverySelector;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.testkit.engine.EngineTestKit;
import org.junit.platform.testkit.engine.Events;

/** Runs the engine on fixture classes, named *TestCase so that Surefire ignores them. */
final class EngineFixture {
  private final Path directory;
  private final Map<String, String> settings = new HashMap<>();

  EngineFixture(Path directory) {
    this.directory = directory;
    FakeTargetProvider.EVENTS.clear();
    FakeTargetProvider.failingPromptTokens = 0;
    withSetting("out", getOutputDirectory().toString()).withSetting("run-id", "test");
  }

  Path getOutputDirectory() {
    return directory.resolve("out");
  }

  EngineFixture withSetting(String setting, String value) {
    settings.put("pacemark." + setting, value);
    return this;
  }

  EngineFixture withFault(String flag) throws IOException {
    return withSetting(
        "deployment",
        Files.writeString(
                directory.resolve("faulty.json"),
                "{\"name\": \"lab\", \"engine\": \"sglang\", \"args\": \"" + flag + "\"}")
            .toString());
  }

  EngineTestKit.Builder configureEngine(DiscoverySelector... selectors) {
    return EngineTestKit.engine(PacemarkEngine.ID)
        .selectors(selectors)
        .configurationParameters(settings);
  }

  Events run(DiscoverySelector... selectors) {
    return configureEngine(selectors).execute().testEvents();
  }

  static List<String> getTestNames(Events events) {
    return events.map(event -> event.getTestDescriptor().getLegacyReportingName()).toList();
  }

  /** Returns the exception of each test that failed or was aborted. */
  static List<Throwable> getThrowables(Events events) {
    return events.finished().stream()
        .flatMap(
            event -> event.getRequiredPayload(TestExecutionResult.class).getThrowable().stream())
        .toList();
  }
}
