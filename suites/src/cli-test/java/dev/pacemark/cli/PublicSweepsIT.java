package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Calibrates on selected public deployments. benchmarks/accuracy scores all of them. */
@PublicData.Required
class PublicSweepsIT {

  @TempDir private Path tempDirectory;

  private CliRunner.Result runCalibrate(String dataset, String file, String... extraArgs) {
    CliRunner.Result result =
        new CliRunner(tempDirectory)
            .run(
                Stream.concat(
                        Stream.of(
                            "calibrate",
                            file,
                            "--deployment",
                            PublicData.DIRECTORY
                                .resolve(dataset)
                                .resolve("deployment.json")
                                .toString()),
                        Stream.of(extraArgs))
                    .toArray(String[]::new));
    assertThat(result.exitCode()).as(result.consoleOutput()).isZero();
    return result;
  }

  private CliRunner.Result calibrateOnSummary(String dataset, String... extraArgs) {
    return runCalibrate(
        dataset,
        PublicData.DIRECTORY.resolve(dataset).resolve("summary.csv").toString(),
        extraArgs);
  }

  private static List<Map<String, String>> readScores(
      CliRunner.Result result, String split, String metric) throws IOException {
    return result.readCsv("accuracy.csv").stream()
        .filter(row -> row.get("split").equals(split) && row.get("metric").equals(metric))
        .toList();
  }

  private static double computeMeanAbsoluteValue(List<Map<String, String>> rows, String column) {
    return rows.stream()
        .mapToDouble(row -> Math.abs(Double.parseDouble(row.get(column))))
        .average()
        .orElseThrow();
  }

  @Test
  void crossValidationErrorAndCoverageAreWithinLimits() throws IOException {
    List<String> datasets =
        List.of(
            "sglang-0.4-deepseek-r1-mi300x-tp8-fixed",
            "sglang-deepseek-r1-h200-tp8",
            "sglang-qwen3-32b-h100-tp4",
            "vllm-llama-3.3-70b-h200-tp4",
            "vllm-qwen3-32b-h100-tp4");
    double tpotErrorPct = 0;
    double ttftErrorPct = 0;
    List<Map<String, String>> holdoutScores = new ArrayList<>();
    for (String dataset : datasets) {
      CliRunner.Result result = calibrateOnSummary("sweeps/" + dataset, "--folds", "3");
      tpotErrorPct +=
          computeMeanAbsoluteValue(readScores(result, "holdout", "tpot_mean_ms"), "error_pct")
              / datasets.size();
      ttftErrorPct +=
          computeMeanAbsoluteValue(readScores(result, "holdout", "ttft_mean_ms"), "error_pct")
              / datasets.size();
      holdoutScores.addAll(readScores(result, "holdout", "tpot_mean_ms"));
      holdoutScores.addAll(readScores(result, "holdout", "ttft_mean_ms"));
      assertThat(result.consoleOutput())
          .isNotBlank()
          .doesNotContain("warm-cache", "stall", "Warning");
    }

    assertThat(tpotErrorPct).isLessThan(2);
    assertThat(ttftErrorPct).isLessThan(6.5);
    assertThat(
            (double)
                    holdoutScores.stream().filter(PublicSweepsIT::isMeasuredValueInInterval).count()
                / holdoutScores.size())
        .isBetween(0.8, 0.97);
  }

  private static boolean isMeasuredValueInInterval(Map<String, String> row) {
    double measured = Double.parseDouble(row.get("measured"));
    return Double.parseDouble(row.get("low")) <= measured
        && measured <= Double.parseDouble(row.get("high"));
  }

  @Test
  void detectsStallsAndServerChangesInAnomalousRecordings() throws IOException {
    assertThat(
            readScores(
                calibrateOnSummary("fleet-troubled/sglang-deepseek-r1-fp4-b200-tp4"),
                "train",
                "ttft_p99_ms"))
        .hasSize(18)
        .allMatch(row ->
            row.get("flags").contains("stall")
                == (Double.parseDouble(row.get("measured")) > 60_000));
    assertThat(
            calibrateOnSummary("fleet-troubled/vllm-llama-3.3-70b-fp4-mi355x-tp2").consoleOutput())
        .contains("changed during the recording: at concurrency 16 and above");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"vllm-llama-3.1-8b-rtxpro6000-replay", "vllm-qwen3-32b-rtxpro6000-replay"})
  void calibrationOnFirst100RequestsPredictsRemainingRequests(String dataset) throws IOException {
    Path logFile = PublicData.DIRECTORY.resolve("replays/" + dataset + "/raw/requests.jsonl");
    List<String> lines = new ArrayList<>(Files.readAllLines(logFile));
    lines.subList(100, 300).replaceAll(line -> line.replaceAll(", \"\\w+_ts\": [\\d.]+", ""));

    CliRunner.Result result =
        runCalibrate(
            "replays/" + dataset,
            Files.write(tempDirectory.resolve("first.jsonl"), lines).toString(),
            "--holdout",
            logFile.toString());

    for (String metric : List.of("ttft_mean_ms", "tpot_mean_ms", "e2e_mean_ms")) {
      List<Map<String, String>> holdoutScores =
          readScores(result, "holdout", metric).stream()
              .filter(row -> !row.get("flags").contains("in-sample"))
              .toList();
      assertThat(holdoutScores).hasSize(40);
      assertThat(computeMeanAbsoluteValue(holdoutScores, "predicted"))
          .isCloseTo(computeMeanAbsoluteValue(holdoutScores, "measured"), withinPercentage(2));
    }
  }
}
