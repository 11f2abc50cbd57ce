package dev.pacemark.suites;

import static java.util.stream.Collectors.joining;

import dev.pacemark.common.io.AtomicFile;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/**
 * Generates the profiles, curves and traces in {@code synthetic-sweep}. All values come from the
 * formulas in this class; none was measured on a GPU. To regenerate the files, run it from the
 * module directory.
 */
final class SyntheticSweepGenerator {
  static final Path OUTPUT_DIRECTORY = Path.of("src", "test", "resources", "synthetic-sweep");

  private static final List<Integer> TP_SIZES = List.of(1, 2, 4);
  private static final List<Integer> TOKEN_COUNTS =
      List.of(1, 2, 4, 8, 16, 24, 32, 64, 256, 512, 1024, 2048, 4096, 8192);
  private static final List<Integer> CONTEXT_LENGTHS = List.of(0, 1024, 2048, 4096);
  private static final int BYTES_PER_TOKEN = 4096;
  private static final double KERNEL_LAUNCH_MS = 0.012;
  private static final double REQUEST_RATE_PER_GPU = 1.5;

  private SyntheticSweepGenerator() {}

  public static void main(String[] args) {
    generateFiles()
        .forEach((name, content) -> AtomicFile.write(OUTPUT_DIRECTORY.resolve(name), content));
  }

  static Map<String, String> generateFiles() {
    Map<String, String> files = new TreeMap<>();
    Map.of("", KERNEL_LAUNCH_MS, "_kernel_only", 0.0)
        .forEach((fileSuffix, launchMs) -> {
          files.put("profiles/linear_op" + fileSuffix + ".csv", generateLinearProfile(launchMs));
          files.put("profiles/attention" + fileSuffix + ".csv", generateAttentionProfile(launchMs));
          files.put("profiles/moe" + fileSuffix + ".csv", generateMoeProfile(launchMs));
        });
    files.put(
        "profiles/all_reduce.csv",
        formatTable(
            "num_workers,size" + formatTimingColumns("all_reduce"),
            generateRowsPerSize((tp, tokenCount) ->
                formatRow(
                    tp, tokenCount * BYTES_PER_TOKEN, computeAllReduceMs(0.05, tp, tokenCount)))));
    files.put(
        "all-reduce-curve.json",
        generateCurve(
            "\"all_reduce\"",
            "bytes",
            BYTES_PER_TOKEN,
            (tp, tokenCount) -> computeAllReduceMs(0.004, tp, tokenCount)));
    files.put(
        "fused-moe-curve.json",
        generateCurve(
            "\"moe_shuffling\", \"moe_grouped_gemm\"",
            "tokens",
            1,
            (tp, tokenCount) -> 0.9 * computeExpertsMs(tp, tokenCount)));
    TP_SIZES.forEach(
        tp -> files.put("tp" + tp + "-trace.csv", generateTrace(REQUEST_RATE_PER_GPU * tp)));
    return files;
  }

  private static String generateLinearProfile(double launchMs) {
    return formatTable(
        "num_tensor_parallel_workers,n_head,n_kv_head,n_embd,n_expanded_embd,vocab_size,num_tokens"
            + formatTimingColumns(
                "input_layernorm",
                "attn_pre_proj",
                "attn_rope",
                "attn_post_proj",
                "post_attention_layernorm"),
        generateRowsPerSize((tp, tokenCount) -> {
          double smallOperatorMs = launchMs + 0.003 + 2e-6 * tokenCount;
          double projectionMs = launchMs + (0.012 + 6e-5 * tokenCount) / tp;
          return formatRow(
              tp,
              32,
              4,
              2048,
              768,
              151_936,
              tokenCount,
              smallOperatorMs,
              projectionMs,
              smallOperatorMs,
              projectionMs,
              smallOperatorMs);
        }));
  }

  private static String generateMoeProfile(double launchMs) {
    return formatTable(
        "num_tensor_parallel_workers,num_experts,router_topk,hidden_dim,expert_hidden_dim,num_tokens"
            + formatTimingColumns(
                "moe_gating_linear",
                "moe_gating_routing_topk",
                "moe_shuffling",
                "moe_grouped_gemm"),
        generateRowsPerSize((tp, tokenCount) -> {
          double smallOperatorMs = launchMs + 0.004 + 3e-6 * tokenCount;
          return formatRow(
              tp,
              128,
              8,
              2048,
              768,
              tokenCount,
              smallOperatorMs,
              smallOperatorMs,
              smallOperatorMs,
              launchMs + computeExpertsMs(tp, tokenCount));
        }));
  }

  /** Returns the time to load the active experts' weights plus their compute time. */
  private static double computeExpertsMs(int tp, int tokenCount) {
    return 0.01 + (0.4 * (1 - StrictMath.exp(-tokenCount / 16.0)) + 4e-4 * tokenCount) / tp;
  }

  private static double computeAllReduceMs(double hopMs, int tp, int tokenCount) {
    return (tp - 1) * (hopMs + 4e-5 * tokenCount / tp);
  }

  private static String generateAttentionProfile(double launchMs) {
    List<String> rows = new ArrayList<>();
    for (int tp : TP_SIZES) {
      String shapeColumns = formatRow(tp, 2048, 32, 4, 16);
      for (int contextLength : CONTEXT_LENGTHS) {
        for (int chunkSize : List.of(1, 512, 1024, 2048, 4096)) {
          double prefillMs =
              launchMs + 0.006 + 5e-8 * chunkSize * (contextLength + chunkSize / 2.0) / tp;
          rows.add(
              formatRow(
                  shapeColumns,
                  true,
                  1,
                  chunkSize,
                  contextLength,
                  chunkSize,
                  ",,,,,,",
                  launchMs + 1e-6 * chunkSize,
                  prefillMs,
                  ""));
        }
        for (int requestCount : List.of(1, 8, 32)) {
          double decodeMs = launchMs + 0.006 + 1e-6 * requestCount * contextLength / tp;
          rows.add(
              formatRow(
                  shapeColumns,
                  false,
                  requestCount,
                  0,
                  contextLength,
                  requestCount,
                  ",,,,,,",
                  launchMs + 0.002,
                  "",
                  decodeMs));
          int chunkSize = contextLength + 128;
          rows.add(
              formatRow(
                  shapeColumns,
                  true,
                  requestCount + 1,
                  0,
                  contextLength,
                  chunkSize + requestCount,
                  formatMixedBatchColumns(requestCount, contextLength, chunkSize),
                  launchMs + 1e-6 * chunkSize,
                  "",
                  decodeMs));
        }
      }
    }
    return formatTable(
        "num_tensor_parallel_workers,n_embd,n_q_head,n_kv_head,block_size,is_prefill,batch_size,prefill_chunk_size,kv_cache_size,total_tokens,is_true_mixed_batch,decode_batch_size,"
            + "decode_avg_kv_cache_size,num_prefill_seqs,total_prefill_tokens,total_batch_size,batch_composition_ratio"
            + formatTimingColumns("attn_kv_cache_save", "attn_prefill", "attn_decode"),
        rows.stream());
  }

  private static String formatMixedBatchColumns(int decodeCount, int contextLength, int chunkSize) {
    return formatRow(
        true, decodeCount, contextLength, 1, chunkSize, decodeCount + 1, 1.0 / (decodeCount + 1));
  }

  private static String generateCurve(
      String replacedOperators,
      String axis,
      int unitsPerToken,
      BiFunction<Integer, Integer, Double> latencyFunction) {
    String points =
        TP_SIZES.stream()
            .map(tp ->
                Stream.of(1, 4, 16, 64, 8192)
                    .map(tokenCount ->
                        "["
                            + formatRow(
                                tokenCount * unitsPerToken, latencyFunction.apply(tp, tokenCount))
                            + "]")
                    .collect(joining(", ", "  \"tp" + tp + "\": [", "]")))
            .collect(joining(",\n"));
    return """
    {"version": 1, "description": "synthetic", "replaces": [%s], "x": "%s",
     "variants": {"drop_mean": {
    %s}}}
    """
        .formatted(replacedOperators, axis, points);
  }

  /**
   * Generates 129 requests with log-normal lengths (identical at any rate) and Poisson arrivals.
   */
  private static String generateTrace(double requestsPerSecond) {
    Random random = new Random(1);
    List<String> rows = new ArrayList<>();
    double arrivalSeconds = 0;
    for (int i = 0; i < 129; i++) {
      rows.add(
          formatRow(
              arrivalSeconds,
              (int) Math.min(3500, 1200 * StrictMath.exp(0.6 * random.nextGaussian())),
              (int) Math.min(500, 200 * StrictMath.exp(0.5 * random.nextGaussian()))));
      arrivalSeconds -= StrictMath.log(1 - random.nextDouble()) / requestsPerSecond;
    }
    return formatTable("arrived_at,num_prefill_tokens,num_decode_tokens", rows.stream());
  }

  private static Stream<String> generateRowsPerSize(
      BiFunction<Integer, Integer, String> rowFormatter) {
    return TP_SIZES.stream()
        .flatMap(tp -> TOKEN_COUNTS.stream().map(tokenCount -> rowFormatter.apply(tp, tokenCount)));
  }

  private static String formatTimingColumns(String... operators) {
    return Stream.of(operators).map(name -> ",time_stats." + name + ".median").collect(joining());
  }

  private static String formatTable(String header, Stream<String> rows) {
    return header + ",origin\n" + rows.map(row -> row + ",synthetic\n").collect(joining());
  }

  private static String formatRow(Object... cells) {
    return Stream.of(cells)
        .map(cell ->
            cell instanceof Double number
                ? String.format(Locale.ROOT, "%.4f", number)
                : cell.toString())
        .collect(joining(","));
  }
}
