package dev.pacemark.input.benchmark;

import static dev.pacemark.input.benchmark.ImportFixture.assertCells;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.input.benchmark.ResultFileReader.ResultFile;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.result.CaseResult;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BenchServingImporterTest {
  static final String SGLANG_JSON =
      """
      {"backend": "sglang", "dataset_name": "random", "request_rate": Infinity, \
      "max_concurrency": 4, "random_input_len": 100, "random_output_len": 20, \
      "random_range_ratio": 1.0, "server_info": {"api_key": "sk-hidden"}, "duration": 2.0, \
      "completed": 8, "total_input_tokens": 800, "total_output_tokens": 160, \
      "mean_e2e_latency_ms": 900, "mean_ttft_ms": 140, "median_ttft_ms": 130, \
      "mean_tpot_ms": 40, "p99_itl_ms": 55, "concurrency": 3.6}
      """;

  private static final String VLLM_RESULT_BLOCK =
      """
      ============ Serving Benchmark Result ============
      Successful requests:                     9
      Failed requests:                         1
      Benchmark duration (s):                  4.00
      Total input tokens:                      %d
      Total generated tokens:                  180
      Output token throughput (tok/s):         45.00
      Peak output token throughput (tok/s):    70.00
      Peak concurrent requests:                6.00
      Total Token throughput (tok/s):          270.00
      ---------------Time to First Token----------------
      Mean TTFT (ms):                          31.50
      P99.9 TTFT (ms):                         99.00
      ----------------End-to-end Latency----------------
      Median E2EL (ms):                        800.25
      ==================================================
      """;

  private ImportFixture fixture;

  @BeforeEach
  void createFixture(@TempDir Path directory) {
    fixture = new ImportFixture(directory);
  }

  @Test
  void maxConcurrencyIsLimitAndConcurrencyIsMeasuredMean() {
    Map<String, String> row = fixture.readSingleRow(SGLANG_JSON);

    assertCells(
        row,
        """
        isl=100 isl_min= osl=20 concurrency=4 actual_concurrency=3.6 request_rate=inf num_prompts=8
        e2e_mean_ms=900 ttft_p50_ms=130 itl_p99_ms=55 output_token_throughput=80 failed= flags=
        """);
    assertThat(row.toString()).doesNotContain("sk-hidden");
  }

  @ParameterizedTest
  @CsvSource({
    "ratio\": 1.0, ratio\": 0.0, isl=100 isl_min=1 osl_min=1 flags=",
    "ratio\": 1.0, ratio\": 0.85, isl_min=85 osl_min=17",
    "input_len\": 100, input_len\": 900, isl=900 flags=other-lengths",
    "output_len\": 20, output_len\": 1, osl=1 tpot_mean_ms= itl_p99_ms= ttft_mean_ms=140",
    "tpot_ms\": 40, tpot_ms\": 0.0, tpot_mean_ms=",
    "tpot_ms\": 40, tpot_ms\": NaN, tpot_mean_ms=",
    "Infinity, 2.5, request_rate=2.5 concurrency=4",
    "Infinity, '\"trace\"', request_rate=4 flags=assumed",
    "completed\": 8, completed\": 0, status=FAILED",
    "output_tokens\": 160, output_tokens\": 0, empty_successes=8",
    "ttft_ms\": 130, ttft_ms\": 0, empty_successes=4 flags=empty-successes"
  })
  void sourceFieldMapsToExpectedCells(String original, String replacement, String expected) {
    assertCells(fixture.readSingleRow(SGLANG_JSON.replace(original, replacement)), expected);
  }

  @Test
  void nonRandomDatasetUsesMeasuredMeanLengths() {
    assertCells(
        fixture.readSingleRow(
            SGLANG_JSON.replace("\"random\"", "\"sharegpt\"").replace("800", "2004")),
        "isl=250 osl=20 flags=assumed");
  }

  @Test
  void runsWithSameLoadAreRepetitionsUnlessBackendDiffers() {
    assertThat(fixture.readResults(SGLANG_JSON + SGLANG_JSON.replace("140", "160")))
        .singleElement()
        .satisfies(
            result -> assertThat(result.getValue(LatencyKind.TTFT.getMeanKey())).hasValue(150));
    assertThat(fixture.readResults(SGLANG_JSON + SGLANG_JSON.replace("\"sglang\"", "\"vllm\"")))
        .extracting(CaseResult::getId)
        .containsExactly("sglang_100_to_20_c4_n8", "vllm_100_to_20_c4_n8");
  }

  @Test
  void sameFieldsAreImportedFromCsv() {
    assertCells(
        fixture.readSingleRow(
            """
            dataset_name;max_concurrency;concurrency;random_input_len;random_output_len;duration;\
            completed;output_throughput;mean_ttft_ms
            random;4;3,9;100;20;2,5;8;64;140,5
            """),
        "isl=100 concurrency=4 actual_concurrency=3.9 duration_s=2.5 ttft_mean_ms=140.5");
  }

  @Test
  void perRequestDetailsSupplyMetricsMissingFromSummary() {
    assertCells(
        fixture.readSingleRow(formatDetailedJson("0.3", 3)),
        """
        isl=10 osl=3 num_prompts=3 failed=1 request_rate=inf concurrency= ttft_mean_ms=200
        ttft_p95_ms=290 e2e_mean_ms=250 itl_max_ms=40 tpot_mean_ms=25 flags=assumed
        """);
  }

  @Test
  void emptySuccessesAreCountedAndExcludeRunFromFit() {
    String json = formatDetailedJson("0.0", 0);

    assertCells(fixture.readSingleRow(json), "empty_successes=1 flags=assumed|empty-successes");
    assertThat(fixture.read(json).notes()).singleElement().asString().contains("TTFT is 100 ms");
    assertThat(fixture.readResults(json + SGLANG_JSON))
        .extracting(result -> result.findSkipReason().orElse(""))
        .containsExactly("1 of its 3 requests returned no output token", "");
  }

  private static String formatDetailedJson(String secondTtft, int secondOutputTokens) {
    return """
    {"model_id": "m", "request_rate": "inf", "burstiness": 0.5, "max_concurrency": null,
     "duration": 1.0, "completed": 2, "total_input_tokens": 20, "total_output_tokens": 6,
     "mean_ttft_ms": 200, "generated_texts": ["a", "b", ""], "output_lens": [3, %d, 0],
     "ttfts": [0.1, %s, 0.0], "itls": [[0.01, 0.02], [0.03, 0.04], []],
     "errors": ["", "", "Bad Request"]}
    """
        .formatted(secondOutputTokens, secondTtft);
  }

  @Test
  void consoleResultBlockIsParsedByLabel() {
    assertCells(
        fixture.readSingleRow(
            "Traffic request rate: 9.0\n"
                + "Traffic request rate: 2.125\n"
                + "Maximum request concurrency: 5\n"
                + formatResultBlock(900)),
        """
        isl=100 osl=20 num_prompts=10 failed=1 request_rate=2.125 concurrency=5 ttft_p99_ms=
        output_token_throughput=45 peak_output_token_throughput=70 peak_concurrent_requests=6
        total_token_throughput=270 ttft_mean_ms=31.5 e2e_p50_ms=800.25 source_format=vllm
        """);
  }

  @Test
  void logPrefixesAnsiColorsAndCrlfAreIgnored() {
    String decoratedLog =
        formatResultBlock(900)
            .replaceAll("(?m)^(.+)\n", "[12:00:01] \u001b[32mbench:\u001b[0m $1  \r\n");

    assertThat(fixture.readSingleRow(decoratedLog))
        .isEqualTo(fixture.readSingleRow(formatResultBlock(900)));
  }

  @ParameterizedTest
  @CsvSource({
    "0.0, 900, isl=100 isl_min= osl=20",
    "1.0, 900, isl=100 isl_min= osl=20",
    "0.5, 900, isl=150 isl_min=50 osl=30 osl_min=10",
    "0.5, 675, isl=100 isl_min=50 osl=20 osl_min=10"
  })
  void vllmRangeRatioConventionIsInferredFromTokenCount(
      String ratio, int inputTokens, String expected) {
    Map<String, String> row =
        fixture.readSingleRow(formatArguments(ratio) + formatResultBlock(inputTokens));

    assertCells(row, expected + " request_rate=3 burstiness=0.5 warmup_requests=2 flags=");
    assertThat(row.toString()).doesNotContain("sk-hidden");
  }

  @Test
  void eachRunInLogUsesItsOwnArguments() {
    ResultFile log =
        fixture.read(
            formatArguments("0.0")
                + formatArguments("0.5")
                + formatResultBlock(900)
                + formatResultBlock(1800));

    assertThat(log.rows()).extracting(row -> row.getText("isl")).containsExactly("150", "200");
    assertThat(log.notes()).singleElement().asString().contains(":1: this run has no complete");
  }

  @Test
  void truncatedNumberIsIgnored() {
    ResultFile log =
        fixture.read(formatResultBlock(900).substring(0, formatResultBlock(900).indexOf("0.25")));

    assertCells(log.rows().get(0).toMap(), "ttft_mean_ms=31.5 e2e_p50_ms=");
    assertThat(log.notes()).singleElement().asString().contains(":15: the file ends in the middle");
  }

  @Test
  void logWithoutResultBlockIsRejected() {
    assertThatThrownBy(() -> fixture.read(formatArguments("0.0") + " 79%|###  | 790/1000"))
        .hasMessageContaining(
            "result:1: this run has no complete 'Serving Benchmark Result' block");
  }

  private static String formatArguments(String ratio) {
    return "Namespace(num_prompts=10, dataset_name='random', custom_output_len=256,"
        + " random_input_len=100, random_output_len=20, random_range_ratio="
        + ratio
        + ", input_len=None, header=['Authorization=sk-hidden'], request_rate=3.0,"
        + " burstiness=0.5, num_warmups=2)\nStarting main benchmark run...\n";
  }

  private static String formatResultBlock(int inputTokens) {
    return VLLM_RESULT_BLOCK.formatted(inputTokens);
  }
}
