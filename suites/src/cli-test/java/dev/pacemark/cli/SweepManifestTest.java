package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.assertj.core.api.Assertions.within;

import dev.pacemark.common.io.AtomicFile;
import dev.pacemark.common.io.Sha256;
import dev.pacemark.common.json.JsonObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Runs the recorded manifest with synthetic replacements for the files that it references. */
class SweepManifestTest {
  private static final Path MANIFEST_FILE =
      CliRunner.RESOURCE_DIRECTORY.resolve("qwen3-30b-manifest.json");
  private static final Path SYNTHETIC_DIRECTORY =
      CliRunner.RESOURCE_DIRECTORY.resolve("synthetic-sweep");
  private static final String ORIGINAL_RUNS_DIRECTORY = "/home/user/tuner/runs";
  private static final String PROFILES_PREFIX =
      "frontier-split-rootcause-v0/frozen-inputs/q30-profiles/";
  private static final String PREDICTOR_FLAG_PREFIX =
      "--random_forrest_execution_time_predictor_config_";
  private static final List<String> CELL_NAMES =
      List.of("tp1_mns16", "tp2_mns16", "tp4_mns16", "tp4_mns32");
  private static final int LAYER_COUNT = 48;

  @TempDir private Path tempDirectory;
  private ObjectNode manifest;

  @BeforeEach
  void writeSyntheticInputs() throws IOException {
    manifest = JsonObject.read(MANIFEST_FILE).copyNode();
    for (String profileName : List.of("linear_op", "attention", "moe")) {
      writeFile(
          PROFILES_PREFIX + "profile-v4-trace-final/" + profileName + ".csv",
          readSyntheticFile("profiles/" + profileName + ".csv"));
      writeFile(
          PROFILES_PREFIX + "frozen-kernel-only/" + profileName + ".csv",
          readSyntheticFile("profiles/" + profileName + "_kernel_only.csv"));
    }
    writeFile(
        PROFILES_PREFIX + "measured-allreduce.csv", readSyntheticFile("profiles/all_reduce.csv"));
    writeFileAndUpdateHash(
        manifest, "collective_curve", readSyntheticFile("all-reduce-curve.json"));
    writeFileAndUpdateHash(manifest, "moe_curve", readSyntheticFile("fused-moe-curve.json"));
    for (String tp : List.of("1", "2", "4")) {
      writeFileAndUpdateHash(
          getTraceNode(tp), "trace", readSyntheticFile("tp" + tp + "-trace.csv"));
    }
  }

  private static String readSyntheticFile(String relativePath) throws IOException {
    return Files.readString(SYNTHETIC_DIRECTORY.resolve(relativePath));
  }

  private Path writeFile(String relativePath, String content) {
    AtomicFile.write(tempDirectory.resolve(relativePath), content);
    return tempDirectory.resolve(relativePath);
  }

  private void writeFileAndUpdateHash(ObjectNode parentNode, String field, String content) {
    parentNode.put(
        field + "_sha256",
        Sha256.hash(
            writeFile(
                parentNode.get(field).asString().substring(ORIGINAL_RUNS_DIRECTORY.length() + 1),
                content)));
  }

  private ObjectNode getTraceNode(String tp) {
    return manifest.withObject("/traces/" + tp);
  }

  private void addFlags(String cellName, String flags) {
    ArrayNode argv = manifest.withArray("/cells/" + cellName + "/argv");
    Stream.of(flags.split(" ")).forEach(argv::add);
  }

  private CliRunner.Result runSweep(String... options) {
    Path file = writeFile("manifest.json", manifest.toPrettyString());
    return new CliRunner(tempDirectory)
        .run(
            Stream.concat(
                    Stream.of(
                        "sweep",
                        file.toString(),
                        "--models",
                        SYNTHETIC_DIRECTORY.resolve("models").toString(),
                        "--map",
                        ORIGINAL_RUNS_DIRECTORY + "=" + tempDirectory,
                        "--summary-only"),
                    Stream.of(options))
                .toArray(String[]::new));
  }

  private static double readModeValue(CliRunner.Result result, String mode, String column)
      throws IOException {
    return Double.parseDouble(
        result.readCsv("summary.csv").stream()
            .filter(row -> row.get("mode").equals(mode))
            .findFirst()
            .orElseThrow()
            .get(column));
  }

  @Test
  void unmappedManifestListsMissingFilesAndSuggestsMapOption() {
    CliRunner.Result result = new CliRunner(tempDirectory).run("sweep", MANIFEST_FILE.toString());

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.consoleOutput().lines().filter(line -> line.contains("no such file")))
        .hasSize(13);
    assertThat(result.consoleOutput())
        .contains(
            "collective-curve.json",
            "tp4-frontier.csv",
            "frozen-kernel-only/moe.csv",
            "--models",
            "--map " + ORIGINAL_RUNS_DIRECTORY + "=DIR");
    assertThat(result.outputDirectory()).doesNotExist();
  }

  @Test
  void wrongMappingHintShowsOriginalDirectory() {
    CliRunner.Result result =
        new CliRunner(tempDirectory)
            .run(
                "sweep",
                MANIFEST_FILE.toString(),
                "--map",
                ORIGINAL_RUNS_DIRECTORY + "=" + tempDirectory.resolve("nowhere"));

    assertThat(result.consoleOutput()).contains("--map " + ORIGINAL_RUNS_DIRECTORY + "=DIR");
  }

  @Test
  void fourCellsRunInFourModesAndAreRanked() throws IOException {
    CliRunner.Result result =
        runSweep("--modes", "none,collective,moe,joint", "--rank", "tpot.mean");
    List<Map<String, String>> rows = result.readCsv("summary.csv");

    assertThat(result.exitCode()).as(result.consoleOutput()).isZero();
    assertThat(rows)
        .hasSize(16)
        .allSatisfy(row -> assertThat(row).containsEntry("completed", "129"));
    for (Map<String, String> row : rows) {
      double tpotMs = Double.parseDouble(row.get("tpot_mean_ms"));
      Map<String, String> noneModeRow = rows.get(CELL_NAMES.indexOf(row.get("case_id")));
      long betterCellCount =
          rows.stream()
              .filter(otherRow ->
                  otherRow.get("mode").equals(row.get("mode"))
                      && Double.parseDouble(otherRow.get("tpot_mean_ms")) < tpotMs)
              .count();

      assertThat(row)
          .containsEntry("rank", Long.toString(betterCellCount + 1))
          .containsEntry("gpus", row.get("case_id").substring(2, 3));
      assertThat(Double.parseDouble(row.get("change_vs_none_pct")))
          .isCloseTo(
              100 * (tpotMs / Double.parseDouble(noneModeRow.get("tpot_mean_ms")) - 1),
              within(1e-4));
      assertThat(
              Double.parseDouble(row.get("output_token_throughput_per_gpu"))
                  * Integer.parseInt(row.get("gpus")))
          .isCloseTo(Double.parseDouble(row.get("output_token_throughput")), within(1e-4));
    }
    assertThat(result.consoleOutput())
        .contains("joint: changes the ranking by tpot.mean: tp4_mns16 from 3 to 1");
    assertThat(result.outputDirectory().resolve("run.json"))
        .content()
        .contains("--metrics_config_store_plots", "joint", "changes the ranking");
  }

  @Test
  void constantCurveChangesStepTimeByAnalyticAmount() throws IOException {
    writeFileAndUpdateHash(
        getTraceNode("2"), "trace", "arrived_at,num_prefill_tokens,num_decode_tokens\n0,500,11\n");
    List<CliRunner.Result> results = new ArrayList<>();
    for (double curveMs : List.of(0.0, 0.25)) {
      writeFileAndUpdateHash(
          manifest,
          "collective_curve",
          "tp,bytes,ms\n2,0," + curveMs + "\n2,1e9," + curveMs + "\n");
      writeFileAndUpdateHash(
          manifest,
          "moe_curve",
          "tp,tokens,ms\n2,1," + 3 * curveMs + "\n2,400," + 3 * curveMs + "\n");
      results.add(runSweep("--case", "tp2*", "--modes", "none,collective,moe,joint"));
    }
    Map<String, Double> layerDeltaMsByMode =
        Map.of("none", 0.0, "collective", 2 * 0.25, "moe", 0.75, "joint", 2 * 0.25 + 0.75);

    for (String mode : layerDeltaMsByMode.keySet()) {
      for (String column : List.of("ttft_mean_ms", "tpot_mean_ms")) {
        assertThat(
                readModeValue(results.get(1), mode, column)
                    - readModeValue(results.get(0), mode, column))
            .isCloseTo(LAYER_COUNT * layerDeltaMsByMode.get(mode), within(1e-5));
      }
    }
    assertThat(readModeValue(results.get(1), "joint", "curve_calls"))
        .isEqualTo(11 * 3 * LAYER_COUNT);
    assertThat(results.get(1).readCsv("usage.csv"))
        .filteredOn(row -> row.get("mode").equals("joint") && row.get("source").startsWith("curve"))
        .extracting(
            row -> row.get("operator"),
            row -> row.get("calls"),
            row -> row.get("calls_outside_data"))
        .containsExactly(
            tuple("moe_shuffling+moe_grouped_gemm", "528", "48"), tuple("all_reduce", "1056", "0"));
  }

  @Test
  void modeDefaultsToManifestMode() throws IOException {
    assertThat(runSweep("--case", "tp1_mns16").readCsv("summary.csv"))
        .singleElement()
        .satisfies(row ->
            assertThat(row).containsEntry("mode", "joint").containsEntry("change_vs_none_pct", ""));
  }

  @Test
  void curveIsValidatedOnlyInModesThatUseIt() {
    manifest.put("moe_curve_sha256", "0".repeat(64)).remove("collective_curve");
    CliRunner.Result rejectedResult = runSweep();

    assertThat(rejectedResult.exitCode()).isEqualTo(2);
    assertThat(rejectedResult.consoleOutput())
        .contains(
            "fused-moe-curve.json has the SHA-256 hash",
            "need the manifest field 'collective_curve'");
    assertThat(rejectedResult.outputDirectory()).doesNotExist();
    assertThat(runSweep("--modes", "none", "--case", "tp1*").exitCode()).isZero();
  }

  @Test
  void invalidCellsDoNotPreventOtherCellsFromRunning() throws IOException {
    getTraceNode("2").put("trace_sha256", "0".repeat(64));
    addFlags(
        "tp4_mns32",
        "--replica_config_attn_tensor_parallel_size 8 --replica_config_moe_tensor_parallel_size=8");
    CliRunner.Result result = runSweep();

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.consoleOutput())
        .contains(
            "tp2-frontier.csv has the SHA-256 hash",
            "attention.csv: the profile has no rows for TP 8",
            "collective-curve.json: the curve has no points for TP 8");
    assertThat(result.readCsv("summary.csv"))
        .extracting(row -> row.get("case_id"), row -> row.get("status"), row -> row.get("rank"))
        .containsExactly(
            tuple("tp1_mns16", "COMPLETED", "2"),
            tuple("tp2_mns16", "FAILED", ""),
            tuple("tp4_mns16", "COMPLETED", "1"),
            tuple("tp4_mns32", "FAILED", ""));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "--enable_thinking_mode|is unknown and may affect the results",
        "--cluster_config_num_replicas 2|is 2, but only 1 is modelled",
        "--replica_scheduler_config_type sarathi|is sarathi, but only vllm_v1",
        "--replica_config_moe_tensor_parallel_size 2|must equal the attention TP size, 1",
        "--vllm_v1_scheduler_config_batch_size_cap many|must be an integer",
        PREDICTOR_FLAG_PREFIX + "enable_dummy_mode|is true, but only false",
        PREDICTOR_FLAG_PREFIX + "attn_decode_calibration_scale 1.2|is 1.2, but only 1",
      })
  void unsupportedFlagAffectingResultsIsRejected(String flags, String expectedMessage) {
    addFlags("tp1_mns16", flags);
    CliRunner.Result result = runSweep("--case", "tp1_mns16");

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.consoleOutput())
        .contains("(tp1_mns16): " + flags.split(" ")[0] + " " + expectedMessage);
  }

  @Test
  void traceScalingTruncationAndArrivalsMatchFrontier() throws IOException {
    writeFileAndUpdateHash(
        getTraceNode("1"),
        "trace",
        "arrived_at,num_prefill_tokens,num_decode_tokens\n0,100,10\n50,900,10\n");
    addFlags(
        "tp1_mns16",
        "--simulation_mode offline --trace_request_generator_config_max_tokens 500"
            + " --trace_request_generator_config_decode_scale_factor 2.05");
    Map<String, String> row = runSweep("--case", "tp1_mns16").readCsv("summary.csv").get(0);

    assertThat(row)
        .containsEntry("total_input_tokens", "580")
        .containsEntry("total_output_tokens", "40")
        .containsEntry("peak_concurrent_requests", "2")
        .containsEntry("trace_notes", "prompts were truncated to fit 500 tokens: 1 of 2");
  }
}
