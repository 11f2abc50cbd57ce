package dev.pacemark.input.benchmark;

import static dev.pacemark.input.benchmark.ImportFixture.assertCells;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.input.benchmark.ResultFileReader.ResultFile;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricSnapshot;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ThirdPartyImportersTest {
  private static final String GUIDELLM_METRICS =
      """
      "request_latency": {"successful": {"mean": 0.5, "percentiles": {"p95": 0.75}}},
      "time_to_first_token_ms": {"successful": {"mean": 100, "median": 90}},
      "time_per_output_token_ms": {"successful": {"mean": 23.8}},
      "inter_token_latency_ms": {"successful": {"mean": 20, "percentiles": {"p99": 26}}},
      "prompt_token_count": {"successful": {"mean": 64, "min": 64, "max": 64}},
      "output_token_count": {"successful": {"mean": 21, "min": 10, "max": 30}}
      """;
  private static final String GUIDELLM_TOTALS =
      "\"request_totals\": {\"successful\": 10, \"errored\": 0, \"incomplete\": 3}";

  private static final String AIPERF_METRICS =
      """
      "request_latency": {"unit": "sec", "avg": 0.5}, "request_count": {"avg": 10.0},
      "time_to_first_token": {"unit": "us", "avg": 100000, "p50": 90000},
      "inter_token_latency": {"unit": "ms", "avg": 20, "max": 21},
      "inter_chunk_latency": {"unit": "ms", "avg": 40, "max": 95},
      "input_sequence_length": {"avg": 71.0}, "output_sequence_length": {"avg": 21.0},
      "benchmark_duration": {"unit": "sec", "avg": 5}
      """;

  private static final String INFERENCE_PERF_STAGE =
      """
      {"load_summary": {"count": 10, "requested_rate": 10, "schedule_delay": {"p99": -0.001}},
       "successes": {"count": 10, "throughput": {"requests_per_sec": 2},
         "prompt_len": {"mean": 64}, "output_len": {"mean": 21, "min": 20},
         "latency": {"request_latency": {"mean": 0.5}, "time_to_first_token": {"median": 0.09, "mean": 0.1},
           "normalized_time_per_output_token": {"mean": 0.0238},
           "time_per_output_token": {"mean": 0.02}, "inter_token_latency": {"mean": 0.02}}},
       "failures": {"count": 0, "request_latency": null}}
      """;

  private static final String COMMON_CELLS =
      " e2e_mean_ms=500 ttft_mean_ms=100 ttft_p50_ms=90 tpot_mean_ms=20 duration_s=5"
          + " num_prompts=10 output_token_throughput=42";

  private ImportFixture fixture;

  @BeforeEach
  void createFixture(@TempDir Path directory) {
    fixture = new ImportFixture(directory);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          synchronous"                                 | concurrency=1 request_rate=inf
          concurrent", "streams": 4                    | concurrency=4 request_rate=inf
          throughput", "max_concurrency": 512          | concurrency= request_rate=inf
          constant", "rate": 2.5, "max_concurrency": 8 | concurrency=8 request_rate=2.5 burstiness=inf
          poisson", "rate": 2.5                        | concurrency= request_rate=2.5 burstiness=
          """)
  void guideLlmInterTokenLatencyMapsToTpot(String strategy, String expectedLoad) {
    String strategyJson = "{\"strategy\": {\"type_\": \"" + strategy + "}}";
    String currentFormat =
        "\"config\": %s, \"metrics\": {%s, %s}"
            .formatted(strategyJson, GUIDELLM_TOTALS, GUIDELLM_METRICS);
    String legacyFormat =
        "\"args\": %s, %s, \"metrics\": {%s}"
            .formatted(strategyJson, GUIDELLM_TOTALS, GUIDELLM_METRICS);

    for (String benchmark : new String[] {currentFormat, legacyFormat}) {
      assertCells(
          fixture.readSingleRow("{\"benchmarks\": [{\"duration\": 5, " + benchmark + "}]}"),
          expectedLoad
              + COMMON_CELLS
              + " isl=64 osl=21 e2e_p95_ms=750 tpot_p99_ms=26 itl_p99_ms= failed=0");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          "loadgen": {"concurrency": 4, "warmup_request_count": 2}        | concurrency=4 warmup_requests=2
          "loadgen": {"request_rate": 3, "request_rate_mode": "constant"} | request_rate=3 burstiness=inf
          "input": {"prompt": {"input_tokens": {"mean": 64, "stddev": 0}}} | isl=64 request_rate=2
          "input": {"prompt": {"input_tokens": {"mean": 64, "stddev": 9}}} | isl=71 flags=assumed
          "datasets": [{"prompts": {"isl": {"value": 64}, "osl": 20}}]     | isl=64 osl=20
          "phases": [{"name": "warmup", "requests": 2}, {"name": "profiling", "type": "gamma", "rate": 3, "smoothness": 2}] | request_rate=3 burstiness=2 warmup_requests=2
          """)
  void aiPerfMetricsAreConvertedFromDeclaredUnits(String config, String expectedLoad) {
    assertCells(
        fixture.readSingleRow("{" + AIPERF_METRICS + ", \"input_config\": {" + config + "}}"),
        expectedLoad + COMMON_CELLS + " itl_mean_ms=40 itl_max_ms=95");
  }

  @Test
  void aiPerfLegacyFormatAndCancelledRunAreImported() {
    assertCells(
        fixture.readSingleRow(
            "{\"was_cancelled\": true, \"records\": {%s}}"
                .formatted(AIPERF_METRICS.replace("time_to_first_token", "ttft"))),
        "status=ABORTED" + COMMON_CELLS);
  }

  @Test
  void unknownUnitIsRejected() {
    assertThatThrownBy(
            () -> fixture.readSingleRow("{" + AIPERF_METRICS.replace("\"us\"", "\"ticks\"") + "}"))
        .hasMessageContaining("result:1: the unit 'ticks'");
  }

  @Test
  void aiPerfAggregationExcludesWarmupFailedAndEmptyRequests() {
    String json =
        formatRequest("warmup", 0, 9000, 5)
            + formatRequest("profiling", 10, 1000, 5)
            + formatRequest("profiling", 10, 2000, 5)
            + formatRequest("profiling", 11, 1000, 5)
            + formatRequest("profiling", 11, 1, 0)
            + "{\"metadata\": {\"request_start_ns\": 1}, \"error\": {\"code\": 500}}\n";

    assertCells(
        fixture.readSingleRow(json),
        """
        completed=3 failed=2 concurrency=2 duration_s=2 e2e_p50_ms=1000 tpot_p50_ms=200
        itl_max_ms=7 flags=assumed|empty-successes
        """);
  }

  @Test
  void rarelyOverlappingRequestsAreImportedAsOpenLoop() {
    assertCells(
        fixture.readSingleRow(
            formatRequest("", 0, 500, 5)
                + formatRequest("", 2, 500, 5)
                + formatRequest("", 8, 500, 5)),
        "concurrency= request_rate=0.25");
  }

  private static String formatRequest(
      String phase, long startSeconds, int e2eMs, int outputTokens) {
    return """
    {"metadata": {"request_start_ns": %d, "benchmark_phase": "%s"}, "error": null, "metrics": {\
    "request_latency": {"value": %d, "unit": "ms"}, "input_sequence_length": {"value": 9}, \
    "time_to_first_token": {"value": 200, "unit": "ms"}, "output_sequence_length": {"value": %d}, \
    "inter_chunk_latency": {"value": [5, 7], "unit": "ms"}}}
    """
        .formatted(
            1_762_551_801_000_000_000L + startSeconds * 1_000_000_000, phase, e2eMs, outputTokens);
  }

  @Test
  void inferencePerfSecondsAreConvertedToMilliseconds() {
    assertCells(
        fixture.readSingleRow(INFERENCE_PERF_STAGE),
        "isl=64 request_rate=10 wait_p99_ms= flags=assumed" + COMMON_CELLS);
    assertCells(
        fixture.readSingleRow(
            INFERENCE_PERF_STAGE
                .replace("prompt_len", "prompt_tokens")
                .replace("\"requested_rate\"", "\"concurrency\": 4, \"requested_rate\"")),
        "isl=64 concurrency=4 request_rate=inf");
  }

  @Test
  void perEventLatencyIsShownButNotRecordedAsTpotOrItl() {
    String json = INFERENCE_PERF_STAGE.replace("\"mean\": 0.02}", "\"mean\": 0.01}");

    assertCells(fixture.readSingleRow(json), "tpot_mean_ms=10 flags=assumed|per-event");
    assertThat(
            MetricSnapshot.averageOf(fixture.readResults(json).getFirst().repetitions()).values())
        .containsKey(LatencyKind.TTFT.getMeanKey())
        .doesNotContainKeys(LatencyKind.TPOT.getMeanKey(), LatencyKind.ITL.getMeanKey());
  }

  @Test
  void inferencePerfRequestsAreImportedInBothFormats() {
    assertCells(
        fixture.readSingleRow(
            """
            [{"start_time": 5, "end_time": 6, "request": "{}", "error": null,
              "info": {"input_tokens": 8, "output_tokens": 3, "output_token_times": [5.2, 5.5, 6]}},
             {"start_time": 6, "end_time": 7, "info": {"request_metrics": {"text": {"input_tokens": 8}},
              "response_metrics": {"output_tokens": 3, "output_token_times": [6.4, 6.5, 7]}}}]
            """),
        "isl=8 osl=3 concurrency=1 ttft_mean_ms=300 tpot_mean_ms=350 itl_max_ms=500");
  }

  @Test
  void frontierResultsAreSimulatedAndUnfinishedRequestsFail() {
    assertCells(
        fixture.readSingleRow(
            """
            Request Id,ttft,request_e2e_time,request_inter_arrival_delay,request_num_prefill_tokens,request_num_decode_tokens
            2,30,110,0.5,20,5
            0,10,50,,10,5
            1,,,0.5,99,9
            """),
        "target=sim completed=2 failed=1 request_rate=2 duration_s=1.11 tpot_mean_ms=15 isl=15");
    assertCells(
        fixture.readSingleRow(
            """
            {"simulation_metadata": {"total_requests": 4, "completed_requests": 4},
             "ttft_statistics": {"mean": 20, "p95": 29}, "throughput_metrics": {"total_duration_seconds": 2,
             "total_tokens_processed": 100, "total_decode_tokens_generated": 20}}
            """),
        "target=sim isl=20 osl=5 ttft_p95_ms=29 output_token_throughput=10");
  }

  @Test
  void publishedResultsOfDifferentDeploymentsAreSeparateCases() {
    String resultTemplate =
        """
        {"hw": "%s", "tp": 2, "conc": 4, "tput_per_gpu": 9, "output_tput_per_gpu": 5, "mean_ttft": 0.25}
        """;
    ResultFile file =
        fixture.read(
            "agg_8k1k.json",
            "[" + resultTemplate.formatted("a") + "," + resultTemplate.formatted("b") + "]");

    assertCells(
        file.rows().get(1).toMap(),
        "case_id=b_tp2_6553-8k_to_819-1k_c4_n40 ttft_mean_ms=250 output_token_throughput=10");
    assertCells(
        fixture.readSingleRow("isl,osl,batch_size,silicon_ttft_ms,silicon_tpot_ms\n8,4,2,30,5\n"),
        "concurrency=2 ttft_mean_ms=30 tpot_mean_ms=5 flags=assumed");
  }
}
