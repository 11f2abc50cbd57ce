package dev.pacemark.junit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectFile;

import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Replay;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.scenario.Slo;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReplayTest {
  private EngineFixture fixture;

  @Deployment("lab.json")
  @Slo("ttft.max <= 2s")
  static class ChatTestCase {
    @Scenario
    @Replay(
        value = "chat.csv",
        speed = {1, 2.5})
    void chat() {}
  }

  @Deployment("lab.json")
  @Slo("ttft.max <= 2s")
  static class InvalidTestCase {
    @Scenario
    @Replay(value = "chat.csv", speed = 0)
    void invalidSpeed() {}

    @Scenario
    @Replay("cases.csv")
    void table() {}
  }

  @BeforeEach
  void createFixture(@TempDir Path directory) {
    fixture = new EngineFixture(directory);
  }

  @Test
  void eachSpeedCreatesOneTest() {
    assertThat(EngineFixture.getTestNames(fixture.run(selectClass(ChatTestCase.class)).succeeded()))
        .containsExactly("chat[chat]", "chat[chat_x2.5]");
  }

  @Test
  void speedSettingOverridesAnnotationSpeeds() {
    assertThat(
            EngineFixture.getTestNames(
                fixture.withSetting("speed", "8").run(selectClass(ChatTestCase.class)).succeeded()))
        .containsExactly("chat[chat_x8]");
  }

  @Test
  void selectedFileIsDetectedAsTraceByColumns() {
    fixture.withSetting("deployment", "src/test/resources/lab.json");

    assertThat(
            EngineFixture.getTestNames(
                fixture.run(selectFile("src/test/resources/chat.csv")).succeeded()))
        .containsExactly("[chat]");
  }

  @Test
  void invalidReplayIsReportedAtDiscovery() {
    assertThat(EngineFixture.getThrowables(fixture.run(selectClass(InvalidTestCase.class))))
        .satisfiesExactly(
            failure ->
                assertThat(failure)
                    .hasMessageContainingAll("@Replay", "speed must be greater than 0"),
            failure ->
                assertThat(failure).hasMessageContaining("cases.csv:1: the header must have"));
  }
}
