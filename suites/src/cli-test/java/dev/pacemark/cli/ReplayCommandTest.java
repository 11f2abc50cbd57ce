package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.offset;

import dev.pacemark.input.deployment.DeploymentFile;
import dev.pacemark.sim.server.SimServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ReplayCommandTest {
  private CliRunner cliRunner;
  private String traceFile;

  @BeforeEach
  void writeTrace(@TempDir Path tempDirectory) throws IOException {
    cliRunner = new CliRunner(tempDirectory);
    traceFile =
        cliRunner.writeFile(
            "chat.jsonl",
            """
            {"timestamp": 5000, "input_length": 600, "output_length": 3, "hash_ids": [1, 2]}
            {"timestamp": 5400, "input_length": 1000, "output_length": 2, "hash_ids": [1, 3]}
            {"timestamp": 5800, "input_length": 700, "output_length": 1, "hash_ids": [4, 5]}
            """);
  }

  private String writeVllmDeployment(String serverArgs) throws IOException {
    return cliRunner.writeFile(
        "vllm.json",
        Files.readString(Path.of(cliRunner.writeLinearDeployment(serverArgs)))
            .replace("sglang", "vllm"));
  }

  private static List<Double> readRequestColumn(CliRunner.Result result, String columnName)
      throws IOException {
    assertThat(result.exitCode()).as(result.consoleOutput()).isZero();
    return result.readCsv("requests.csv").stream()
        .map(row -> Double.valueOf(row.get(columnName)))
        .toList();
  }

  @Test
  void arrivalTimesScaleWithSpeedAndSharedPrefixesHitCache() throws IOException {
    CliRunner.Result result =
        cliRunner.run("replay", traceFile, "--speed", "2", "--deployment", writeVllmDeployment(""));

    assertThat(readRequestColumn(result, "due_ms")).containsExactly(0.0, 200.0, 400.0);
    assertThat(readRequestColumn(result, "cached_tokens")).containsExactly(0.0, 512.0, 0.0);
    assertThat(readRequestColumn(result, "ttft_ms")).containsExactly(70.0, 58.8, 80.0);
    assertThat(result.readSummaryValue("chat_x2", "request_rate")).isCloseTo(5, offset(1e-9));
  }

  @ParameterizedTest
  @ValueSource(strings = {"sglang", "vllm"})
  void liveReplaySendsSameRequestsAndPrefixes(String engine) throws IOException {
    String deploymentFile =
        engine.equals("vllm")
            ? writeVllmDeployment("--enable-prompt-tokens-details")
            : cliRunner.writeLinearDeployment("--page-size 16 --enable-cache-report");
    try (SimServer server = SimServer.start(DeploymentFile.read(Path.of(deploymentFile)), 0.1)) {
      CliRunner.Result result =
          cliRunner.run("replay", traceFile, "--url", server.getUri().toString());

      assertThat(readRequestColumn(result, "due_ms")).containsExactly(0.0, 400.0, 800.0);
      assertThat(readRequestColumn(result, "input_tokens")).containsExactly(600.0, 1000.0, 700.0);
      assertThat(result.readCsv("requests.csv").get(1)).containsEntry("cached_tokens", "512");
      assertThat(result.readCsv("summary.csv").get(0).get("flags")).contains("simulated");
      assertThat(
              DeploymentFile.read(result.outputDirectory().resolve("deployment.json"))
                  .engine()
                  .getLabel())
          .isEqualTo(engine);
    }
  }

  @Test
  void runningReplaySummaryReplaysSameTrace() throws IOException {
    CliRunner.Result firstResult =
        cliRunner.run("replay", traceFile, "--speed", "8", "--deployment", writeVllmDeployment(""));
    CliRunner.Result secondResult =
        cliRunner.run(
            "run",
            firstResult.outputDirectory().resolve("summary.csv").toString(),
            "--deployment",
            writeVllmDeployment(""));

    assertThat(readRequestColumn(secondResult, "e2e_ms"))
        .isEqualTo(readRequestColumn(firstResult, "e2e_ms"));
  }

  @Test
  void calibrationOnReplaySummaryReadsOriginalTrace() throws IOException {
    String summaryFile =
        cliRunner
            .run("replay", traceFile, "--deployment", writeVllmDeployment(""))
            .outputDirectory()
            .resolve("summary.csv")
            .toString();
    CliRunner.Result calibrateResult =
        cliRunner.run("calibrate", summaryFile, "--deployment", writeVllmDeployment(""));
    Files.delete(Path.of(traceFile));

    assertThat(calibrateResult.exitCode()).as(calibrateResult.consoleOutput()).isZero();
    assertThat(
            cliRunner
                .run("calibrate", summaryFile, "--deployment", writeVllmDeployment(""))
                .consoleOutput())
        .contains("chat.jsonl: no such file");
  }

  @Test
  void replayOfRequestsCsvWarnsAboutMissingPrefixes() throws IOException {
    CliRunner.Result firstResult =
        cliRunner.run("replay", traceFile, "--deployment", writeVllmDeployment(""));
    CliRunner.Result secondResult =
        cliRunner.run(
            "replay",
            firstResult.outputDirectory().resolve("requests.csv").toString(),
            "--deployment",
            writeVllmDeployment(""));

    assertThat(readRequestColumn(secondResult, "ttft_ms")).containsExactly(70.0, 110.0, 80.0);
    assertThat(secondResult.consoleOutput()).contains("cache hits but no prefix ids");
  }

  @Test
  void rowExceedingContextIsRejectedByLineOnBothTargets() throws IOException {
    String deploymentFile = writeVllmDeployment("--max-model-len 1001");
    try (SimServer server = SimServer.start(DeploymentFile.read(Path.of(deploymentFile)), 0.1)) {
      for (CliRunner.Result result :
          List.of(
              cliRunner.run("replay", traceFile, "--deployment", deploymentFile),
              cliRunner.run("replay", traceFile, "--url", server.getUri().toString()))) {
        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.consoleOutput()).contains("chat.jsonl:2").doesNotContain("chat.jsonl:1");
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"0", "0.0", "-1", "fast", "NaN"})
  void nonPositiveOrNonNumericSpeedIsRejected(String speed) throws IOException {
    CliRunner.Result result =
        cliRunner.run(
            "replay", traceFile, "--speed=" + speed, "--deployment", writeVllmDeployment(""));

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.consoleOutput()).contains("--speed: must be a number above 0");
  }

  @Test
  void resultsDoNotMatchModifiedTrace() throws IOException {
    String deploymentOption = "--deployment=" + cliRunner.writeLinearDeployment("");
    Path baselineDirectory = cliRunner.run("replay", traceFile, deploymentOption).outputDirectory();
    String summaryFile = baselineDirectory.resolve("summary.csv").toString();
    // This edit preserves the length range, the request rate and the request count.
    cliRunner.writeFile(
        "chat.jsonl", Files.readString(Path.of(traceFile)).replace(": 700", ": 600"));

    CliRunner.Result compareResult =
        cliRunner.run(
            "compare",
            summaryFile,
            cliRunner.run("run", summaryFile, deploymentOption).outputDirectory().toString());

    assertThat(compareResult.exitCode()).isEqualTo(4);
    assertThat(compareResult.consoleOutput()).contains("replayed a different trace");
    assertThat(
            cliRunner
                .run("replay", traceFile, deploymentOption, "--baseline", summaryFile)
                .consoleOutput())
        .contains("nothing could be compared");
    assertThat(cliRunner.run("calibrate", summaryFile, deploymentOption).consoleOutput())
        .contains("has changed since this row was measured");
  }

  @Test
  void baselineMatchesTraceMovedToAnotherDirectory() throws IOException {
    String deploymentOption = "--deployment=" + cliRunner.writeLinearDeployment("");
    Path baselineDirectory =
        cliRunner.run("replay", traceFile, deploymentOption, "--speed=0.7").outputDirectory();
    Path movedTraceFile =
        Files.move(
            Path.of(traceFile),
            Files.createDirectory(cliRunner.directory().resolve("other")).resolve("chat.jsonl"));

    CliRunner.Result result =
        cliRunner.run(
            "replay",
            movedTraceFile.toString(),
            deploymentOption,
            "--speed=0.7",
            "--baseline",
            baselineDirectory.toString());

    assertThat(result.exitCode()).as(result.consoleOutput()).isZero();
    assertThat(result.readCsv("comparison.csv"))
        .isNotEmpty()
        .allMatch(row -> "same".equals(row.get("verdict")));
  }

  @Test
  void loadNameRoundsRateToSixDigits() throws IOException {
    String casesFile =
        cliRunner.writeFile(
            "t.csv", "isl,osl,num_prompts,request_rate\n10,2,3,0.6666666666666666\n");

    assertThat(
            cliRunner
                .run("run", casesFile, "--deployment", cliRunner.writeLinearDeployment(""))
                .consoleOutput())
        .contains("passed: 10_to_2_r0.666667_n3");
  }
}
