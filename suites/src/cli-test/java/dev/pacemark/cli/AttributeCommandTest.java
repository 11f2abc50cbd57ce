package dev.pacemark.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests {@code attribute} with recorded measurement windows and synthetic counters. */
class AttributeCommandTest {
  private static final String CONTROL_CASE_ID = "decode_control_1k_to_1k_c32";
  private static final String BACKGROUND_CASE_ID = "decode_with_128k_prefill_1k_to_1k_c32";

  /**
   * Row 1 is in the control case's startup, rows 2 and 3 are in its measurement window, and row 4
   * is in the background case's window.
   */
  private static final String GPU_LOG =
      """
      timestamp, index, name, utilization.gpu [%], power.draw [W], clocks.current.sm [MHz], clocks_event_reasons.sw_power_cap, fan.speed [%]
      2026/07/31 16:58:00.001, 0, NVIDIA RTX, 0 %, 70.00 W, 180 MHz, Not Active, [N/A]
      2026/07/31 16:58:30.001, 0, NVIDIA RTX, 90 %, 300.00 W, 2400 MHz, Not Active, [N/A]
      2026/07/31 16:59:30.001, 0, NVIDIA RTX, [N/A], 500.00 W, 2300 MHz, ACTIVE, [N/A]
      2026/07/31 17:01:30.001, 0, NVIDIA RTX, 99 %, 600.00 W, 2000 MHz, Active, [N/A]
      """;

  private CliRunner cliRunner;

  @BeforeEach
  void createCliRunner(@TempDir Path tempDirectory) {
    cliRunner = new CliRunner(tempDirectory);
  }

  private static List<String> readAttributionRows(CliRunner.Result result, String metric)
      throws IOException {
    assertThat(result.exitCode()).as(result.consoleOutput()).isZero();
    return result.readCsv("attribution.csv").stream()
        .filter(row -> row.get("metric").equals(metric))
        .map(row ->
            Stream.of(
                    "case_id", "node", "device", "mean", "max", "samples", "change_vs_control_pct")
                .map(row::get)
                .collect(joining(" "))
                .replace(".000000", "")
                .strip())
        .toList();
  }

  @Test
  void gpuLogIsSplitByWindowsInSummaryTimeZone() throws IOException {
    CliRunner.Result result =
        cliRunner.run(
            "attribute",
            CliRunner.PHASE_2_RECORDING,
            cliRunner.writeFile("gpu-a.csv", GPU_LOG + "2026/07/31 17:01:31.001, 0, NVID"));

    assertThat(readAttributionRows(result, "gpu.power_w"))
        .containsExactly(
            CONTROL_CASE_ID + " gpu-a gpu0 400 500 2",
            BACKGROUND_CASE_ID + " gpu-a gpu0 600 600 1 50");
    assertThat(readAttributionRows(result, "gpu.power_throttled_pct").get(0)).endsWith("50 100 2");
    assertThat(readAttributionRows(result, "gpu.thermal_throttled_pct"))
        .as("the log has no column for thermal throttling")
        .isEmpty();
    assertThat(result.consoleOutput())
        .contains(
            "gpu-a.csv:6: the last row is truncated",
            "local time, which was read as UTC+08:00",
            "long_prefill_injection_128k_to_1_c1: no sample");
  }

  @Test
  void clockOffsetIsCorrected() throws IOException {
    assertThat(
            readAttributionRows(
                cliRunner.run(
                    "attribute",
                    CliRunner.PHASE_2_RECORDING,
                    cliRunner.writeFile("gpu-a.csv", GPU_LOG),
                    "--clock",
                    "gpu-a=+30s"),
                "gpu.power_w"))
        .containsExactly(
            "long_context_decode_128k_to_1k_c1 gpu-a gpu0 70 70 1",
            CONTROL_CASE_ID + " gpu-a gpu0 500 500 1");
  }

  @Test
  void counterIncreaseBetweenWindowsIsNotAttributed() throws IOException {
    String telemetryFile =
        cliRunner.writeFile(
            "telemetry.csv",
            """
            time;node;device;metric;value
            2026-07-31T08:59:00Z;a;nic;bytes_total;0
            2026-07-31T09:00:40Z;a;nic;bytes_total;1000
            2026-07-31T09:01:20Z;a;nic;bytes_total;900000
            2026-07-31T09:01:30Z;a;nic;bytes_total;900250,0
            """);

    assertThat(
            readAttributionRows(
                cliRunner.run("attribute", CliRunner.PHASE_2_RECORDING, telemetryFile),
                "bytes_per_s"))
        .containsExactly(
            CONTROL_CASE_ID + " a nic 10 10 1", BACKGROUND_CASE_ID + " a nic 25 25 1 150");
  }

  @Test
  void summaryWithoutWindowsUsesCaseTimesAndWarns() throws IOException {
    CliRunner.Result result =
        cliRunner.run(
            "attribute",
            CliRunner.PHASE_1_RECORDING,
            cliRunner.writeFile("a.csv", "timestamp,power.draw\n2026/07/30 22:32:00.000,410.5\n"));

    assertThat(readAttributionRows(result, "gpu.power_w"))
        .containsExactly(CONTROL_CASE_ID + " a gpu 410.500000 410.500000 1");
    assertThat(result.consoleOutput()).contains("include start-up and warm-up");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          300.00 W            | lots       | a.csv:3: power.draw 'lots' is not a number
          2026/07/31 16:58:30 | 31.7. noon | a.csv:3: timestamp
          Not Active          | Idle       | sw_power_cap 'Idle' is neither Active nor Not Active
          2026/07/31          | 2026/08/31 | which --timezone changes
          timestamp           | when       | the header must have the columns time, node
          """)
  void invalidTelemetryIsRejectedWithCause(
      String originalText, String invalidText, String expectedMessage) throws IOException {
    CliRunner.Result result =
        cliRunner.run(
            "attribute",
            CliRunner.PHASE_2_RECORDING,
            cliRunner.writeFile("a.csv", GPU_LOG.replace(originalText, invalidText)));

    assertThat(result.consoleOutput()).contains(expectedMessage);
    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.outputDirectory()).doesNotExist();
  }
}
