package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Converts public benchmark result files, and verifies the values with an independent parser. */
@PublicData.Required
class PublicFormatsIT {
  private static final Path FORMATS_DIRECTORY = PublicData.DIRECTORY.resolve("formats");
  private static final Path INCOMPLETE_LOG =
      FORMATS_DIRECTORY.resolve("vllm-console/bench_serve.log");

  /** Per tool, comma-separated triples: column name, JSON pointer and unit conversion factor. */
  private static final Map<String, String> FIELD_MAPPINGS_BY_TOOL =
      Map.of(
          "sglang-jsonl",
          """
          completed /completed 1, duration_s /duration 1, ttft_p50_ms /median_ttft_ms 1,
          e2e_mean_ms /mean_e2e_latency_ms 1, itl_p50_ms /median_itl_ms 1, tpot_p99_ms /p99_tpot_ms 1,
          output_token_throughput /output_throughput 1, concurrency /max_concurrency 1
          """,
          "vllm-json",
          """
          num_prompts /num_prompts 1, ttft_mean_ms /mean_ttft_ms 1, tpot_p50_ms /median_tpot_ms 1,
          itl_p99_ms /p99_itl_ms 1, total_token_throughput /total_token_throughput 1
          """,
          "guidellm",
          """
          completed /metrics/request_totals/successful 1, failed /metrics/request_totals/errored 1,
          e2e_p95_ms /metrics/request_latency/successful/percentiles/p95 1000,
          ttft_mean_ms /metrics/time_to_first_token_ms/successful/mean 1,
          tpot_mean_ms /metrics/inter_token_latency_ms/successful/mean 1,
          total_output_tokens /metrics/output_token_count/successful/total_sum 1
          """,
          "aiperf",
          """
          completed /request_count/avg 1, e2e_p99_ms /request_latency/p99 1,
          ttft_p50_ms /time_to_first_token/p50 1, tpot_mean_ms /inter_token_latency/avg 1,
          itl_max_ms /inter_chunk_latency/max 1, total_input_tokens /total_isl/avg 1,
          concurrency /input_config/loadgen/concurrency 1
          """,
          "inference-perf",
          """
          completed /successes/count 1, e2e_mean_ms /successes/latency/request_latency/mean 1000,
          ttft_p95_ms /successes/latency/time_to_first_token/p95 1000,
          tpot_p50_ms /successes/latency/time_per_output_token/median 1000,
          ttft_p99_ms /successes/time_to_first_token/p99 1000, request_throughput /successes/rate 1,
          request_throughput /successes/throughput/requests_per_sec 1
          """);

  static Stream<Path> listResultFiles() throws IOException {
    return listFilesRecursively(FORMATS_DIRECTORY).stream()
        .filter(file -> !file.toString().endsWith(".md"))
        .filter(file ->
            FIELD_MAPPINGS_BY_TOOL.containsKey(getToolName(file))
                || getToolName(file).endsWith("-console"));
  }

  @ParameterizedTest
  @MethodSource("listResultFiles")
  void convertedValuesMatchSourceFile(Path file) throws IOException {
    ConvertOutput output = ConvertOutput.runConvert(file);
    if (file.equals(INCOMPLETE_LOG)) {
      assertThat(Files.readString(file)).doesNotContain("Successful requests");
      assertThat(output.exitCode()).isEqualTo(2);
      assertThat(output.consoleOutput()).contains("it was stopped, or the log is truncated");
      return;
    }
    List<Map<String, Double>> expected = readExpectedValues(file);

    assertThat(output.parseRows()).as(output.consoleOutput()).hasSameSizeAs(expected);
    for (int i = 0; i < expected.size(); i++) {
      assertThat(expected.get(i)).hasSizeGreaterThan(2);
      assertRowMatches(output.parseRows().get(i), expected.get(i));
    }
  }

  private static List<Map<String, Double>> readExpectedValues(Path file) throws IOException {
    if (getToolName(file).endsWith("-console")) {
      String log = Files.readString(file);
      return List.of(
          Map.of(
              "completed", parseLogValue(log, "Successful requests"),
              "output_token_throughput", parseLogValue(log, "Output token throughput (tok/s)"),
              "e2e_p95_ms", parseLogValue(log, "P95 E2E Latency (ms)"),
              "tpot_mean_ms", parseLogValue(log, "Mean TPOT (ms)"),
              "itl_max_ms", parseLogValue(log, "Max ITL (ms)")));
    }
    List<JsonNode> records = readJsonValues(file);
    if (file.endsWith("profile_export.jsonl")) {
      return List.of(
          Map.of(
              "completed", (double) records.size(),
              "ttft_mean_ms", computeMean(records, "/metrics/time_to_first_token/value"),
              "tpot_mean_ms", computeMean(records, "/metrics/inter_token_latency/value"),
              "e2e_mean_ms", computeMean(records, "/metrics/request_latency/value")));
    }
    return (getToolName(file).equals("guidellm")
            ? records.get(0).get("benchmarks").valueStream()
            : records.stream())
        .map(run -> extractValues(run, FIELD_MAPPINGS_BY_TOOL.get(getToolName(file))))
        .toList();
  }

  static Stream<Path> listSweepSummaries() throws IOException {
    return listFilesRecursively(PublicData.DIRECTORY.resolve("sweeps")).stream()
        .filter(file -> file.endsWith("summary.csv"));
  }

  /** The reference summaries were generated by another program and rounded to four decimals. */
  @ParameterizedTest
  @MethodSource("listSweepSummaries")
  void convertedRawFilesMatchEveryReferenceSummaryRow(Path summaryFile) throws IOException {
    ConvertOutput output =
        ConvertOutput.runConvert(listFilesRecursively(summaryFile.resolveSibling("raw")).toArray());
    List<Map<String, String>> expectedRows = ConvertOutput.parseCsv(Files.readString(summaryFile));

    assertThat(expectedRows).isNotEmpty();
    for (Map<String, String> row : expectedRows) {
      assertThat(output.parseRows())
          .as(row.get("case_id") + " " + output.consoleOutput())
          .anyMatch(actualRow ->
              row.keySet().stream().allMatch(column -> isColumnMatch(row, actualRow, column)));
    }
  }

  private static boolean isColumnMatch(
      Map<String, String> expectedRow, Map<String, String> actualRow, String column) {
    // The reference summary takes values that the raw file lacks from the upstream commands.
    boolean isAbsentFromRawFile =
        (actualRow.get("flags").contains("assumed") && column.matches("[io]sl.*"))
            || (actualRow.get("failed").isEmpty() && column.equals("num_prompts"));
    String expectedValue = expectedRow.get(column);
    return isAbsentFromRawFile
        || column.equals("case_id")
        || expectedValue.isEmpty()
        || expectedValue.equals(actualRow.get(column))
        || (actualRow.get(column).matches("[\\d.]+")
            && !expectedValue.equals("inf")
            && Math.abs(
                    Double.parseDouble(actualRow.get(column)) - Double.parseDouble(expectedValue))
                < 1e-4);
  }

  @Test
  void frontierRequestMetricsMatchFrontierStatistics() throws IOException {
    List<Path> metricsFiles =
        listFilesRecursively(PublicData.DIRECTORY.resolve("frontier/reference")).stream()
            .filter(file -> file.endsWith("system_metrics.json"))
            .toList();

    assertThat(metricsFiles).isNotEmpty();
    for (Path file : metricsFiles) {
      Map<String, Double> expected =
          extractValues(
              readJsonValues(file).get(0),
              """
              completed /simulation_metadata/completed_requests 1, ttft_p95_ms /ttft_statistics/p95 1,
              tpot_mean_ms /tpot_statistics/mean 1, e2e_p99_ms /request_e2e_time_statistics/p99 1,
              duration_s /throughput_metrics/total_duration_ms 0.001
              """);
      assertThat(expected).hasSize(5);
      assertThat(
              ConvertOutput.runConvert(file, file.resolveSibling("request_metrics.csv"))
                  .parseRows())
          .hasSize(2)
          .allSatisfy(row -> assertRowMatches(row, expected));
    }
  }

  private static void assertRowMatches(Map<String, String> row, Map<String, Double> expected) {
    assertThat(expected).isNotEmpty();
    expected.forEach((column, expectedValue) ->
        assertThat(Double.parseDouble(row.get(column)))
            .as(column)
            .isCloseTo(expectedValue, withinPercentage(0.001)));
  }

  private static Map<String, Double> extractValues(JsonNode run, String fieldMappings) {
    Map<String, Double> valuesByColumn = new HashMap<>();
    Matcher mappingMatcher = Pattern.compile("(\\w+) (/\\S+) ([\\d.]+)").matcher(fieldMappings);
    while (mappingMatcher.find()) {
      JsonNode valueNode = run.at(mappingMatcher.group(2));
      if (valueNode.isNumber()) {
        valuesByColumn.put(
            mappingMatcher.group(1),
            valueNode.doubleValue() * Double.parseDouble(mappingMatcher.group(3)));
      }
    }
    return valuesByColumn;
  }

  private static double parseLogValue(String log, String label) {
    String line =
        log.lines().filter(logLine -> logLine.startsWith(label)).findFirst().orElseThrow();
    return Double.parseDouble(line.substring(label.length() + 1));
  }

  private static double computeMean(List<JsonNode> records, String pointer) {
    return records.stream()
        .mapToDouble(node -> node.at(pointer).doubleValue())
        .average()
        .orElseThrow();
  }

  private static List<JsonNode> readJsonValues(Path file) throws IOException {
    return JsonMapper.builder()
        .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
        .disable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .build()
        .readerFor(JsonNode.class)
        .<JsonNode>readValues(file.toFile())
        .readAll();
  }

  private static String getToolName(Path file) {
    return FORMATS_DIRECTORY.relativize(file).getName(0).toString();
  }

  private static List<Path> listFilesRecursively(Path directory) throws IOException {
    try (Stream<Path> files = Files.walk(directory)) {
      return files.filter(Files::isRegularFile).sorted().toList();
    }
  }
}
