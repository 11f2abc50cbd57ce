package dev.pacemark.junit;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.csv.TableReader;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.InconclusiveException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.model.result.TargetKind;
import dev.pacemark.testing.FakeTargetProvider;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.testkit.engine.Events;

class ResumeTest {
  private static final String CASES_CSV =
      """
      case_id,isl,osl,role,start_after_s,slo,within
      slow,300,9,,,ttft.max <= 100ms | itl.p99 <= 5ms,
      control,100,9,control,,,
      background,101,9,decode_background,,,ttft.mean 5% | itl.max 0%
      injection,50,1,prefill_injection,0.01,,
      last,102,9,,,,
      """;

  @TempDir private Path directory;
  private EngineFixture fixture;
  private int runCount;

  @BeforeEach
  void writeTable() throws IOException {
    fixture = new EngineFixture(directory).withSetting("url", "http://127.0.0.1:1");
    Files.writeString(directory.resolve("cases.csv"), CASES_CSV);
  }

  private Events runTable(int failingPromptTokens) {
    FakeTargetProvider.EVENTS.clear();
    FakeTargetProvider.failingPromptTokens = failingPromptTokens;
    return fixture
        .withSetting("run-id", "run" + ++runCount)
        .run(DiscoverySelectors.selectFile(directory.resolve("cases.csv").toFile()));
  }

  private List<String> readSummaryRows() {
    return TableReader.read(
            fixture.getOutputDirectory().resolve("summary.csv"),
            List.of("status"),
            new ProblemCollector())
        .stream()
        .map(row ->
            row.getText("case_id") + " " + row.getText("status") + " " + row.getText("run_id"))
        .toList();
  }

  @Test
  void resumeRunsOnlyUnfinishedCasesAndRechecksAll() {
    String failureMessage = EngineFixture.getThrowables(runTable(101)).get(0).getMessage();
    assertThat(readSummaryRows())
        .containsExactly(
            "slow COMPLETED run1",
            "control COMPLETED run1",
            "background ABORTED run1",
            "injection ABORTED run1");

    fixture.withSetting("resume", "true");
    Events resumedEvents = runTable(0);

    assertThat(FakeTargetProvider.EVENTS).containsExactly("open", "101", "102", "close");
    assertThat(readSummaryRows())
        .containsExactly(
            "slow COMPLETED run1",
            "control COMPLETED run1",
            "background COMPLETED run2",
            "injection COMPLETED run2",
            "last COMPLETED run2");
    assertThat(EngineFixture.getThrowables(resumedEvents))
        .singleElement()
        .extracting(Throwable::getMessage)
        .isEqualTo(failureMessage)
        .asString()
        .contains("missed 2 of 2");
    assertThat(fixture.getOutputDirectory().resolve("requests.csv")).content().hasLineCount(6);
    assertThat(fixture.getOutputDirectory().resolve("earlier/1/summary.csv"))
        .content()
        .contains("ABORTED");
  }

  @Test
  void resumeWithoutPendingCasesOpensNoTarget() {
    fixture.withSetting("repeat", "2").withSetting("summary-only", "true");
    runTable(0);
    fixture.withSetting("resume", "true");

    assertThat(runTable(0).succeeded().count()).isEqualTo(4);
    assertThat(FakeTargetProvider.EVENTS).isEmpty();
    assertThat(readSummaryRows()).hasSize(10);
  }

  @Test
  void resumedSimulationReplacesOnlyUnfinishedRows() throws IOException {
    fixture = new EngineFixture(directory).withFault("");
    runTable(101);
    fixture.withSetting("resume", "true");
    runTable(0);

    assertThat(readSummaryRows())
        .containsExactly(
            "slow COMPLETED run1",
            "control COMPLETED run1",
            "background COMPLETED run2",
            "injection COMPLETED run2",
            "last COMPLETED run2");
  }

  @ParameterizedTest
  @EnumSource(TargetKind.class)
  void resumeWritesRequestsOmittedBySummaryOnly(TargetKind target) throws IOException {
    if (target == TargetKind.SIM) {
      fixture = new EngineFixture(directory).withFault("");
    }
    fixture.withSetting("summary-only", "true");
    runTable(0);
    fixture.withSetting("resume", "true").withSetting("summary-only", "false");
    runTable(0);

    assertThat(readSummaryRows()).hasSize(5);
    assertThat(fixture.getOutputDirectory().resolve("requests.csv")).content().hasLineCount(6);
  }

  @ParameterizedTest
  @CsvSource({
    "seed,2,'seed is 2, but was 1'",
    "api,chat,'api is chat, but was not set'",
    "table,,cases.csv has changed",
    "out,elsewhere,contains no run to resume"
  })
  void changedInputsAreRejectedWithoutModifyingResults(String setting, String value, String cause)
      throws IOException {
    runTable(101);
    List<String> originalRows = readSummaryRows();
    if (setting.equals("table")) {
      Files.writeString(directory.resolve("cases.csv"), CASES_CSV.replace("102", "103"));
    } else {
      fixture.withSetting(
          setting, setting.equals("out") ? directory.resolve(value).toString() : value);
    }
    FakeTargetProvider.EVENTS.clear();

    Events containerEvents =
        fixture
            .withSetting("resume", "true")
            .withSetting("run-id", "next")
            .configureEngine(DiscoverySelectors.selectFile(directory.resolve("cases.csv").toFile()))
            .execute()
            .containerEvents();

    assertThat(EngineFixture.getThrowables(containerEvents))
        .singleElement()
        .isInstanceOf(BadInputException.class)
        .asString()
        .contains(cause);
    assertThat(FakeTargetProvider.EVENTS).isEmpty();
    assertThat(readSummaryRows()).isEqualTo(originalRows);
  }

  @Test
  void corruptCheckpointIsReportedAndFails() throws IOException {
    runTable(0);
    try (Stream<Path> files = Files.walk(fixture.getOutputDirectory())) {
      Path checkpointFile =
          files
              .filter(file -> file.endsWith("last/rep1/checkpoint.jsonl"))
              .findFirst()
              .orElseThrow();
      Files.writeString(checkpointFile, Files.readAllLines(checkpointFile).get(0));
    }
    fixture.withSetting("resume", "true");

    assertThat(EngineFixture.getThrowables(runTable(0)))
        .last()
        .asString()
        .contains("checkpoint.jsonl", "invalid checkpoint at line 2");
  }

  @Test
  void failFastSkipsTestsAfterFirstFailure() {
    fixture.withSetting("fail-fast", "true");

    runTable(0).assertStatistics(stats -> stats.failed(1).skipped(4));
    assertThat(FakeTargetProvider.EVENTS).containsExactly("open", "300", "close");
  }

  @Test
  void boundOnUnsampledTelemetryIsInconclusive() throws IOException {
    Files.writeString(
        directory.resolve("cases.csv"), "isl,osl,slo\n5,5,gpu.throttled_pct.max <= 0%\n");

    assertThat(EngineFixture.getThrowables(runTable(0)))
        .singleElement()
        .isInstanceOf(InconclusiveException.class)
        .asString()
        .contains("telemetry needs a cluster");
  }
}
