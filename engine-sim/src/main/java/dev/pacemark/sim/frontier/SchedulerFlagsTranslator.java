package dev.pacemark.sim.frontier;

import dev.pacemark.model.deployment.ServerArgs;
import dev.pacemark.sim.scheduler.CudaGraphSizes;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;

/** Translates the settings of Frontier's {@code vllm_v1} scheduler to vLLM flags. */
final class SchedulerFlagsTranslator {
  private static final String PREFIX = "vllm_v1_scheduler_config_";
  private static final String CAPTURE_SIZES = "cudagraph_capture_sizes";

  private SchedulerFlagsTranslator() {}

  static ServerArgs translate(FrontierArgs argv, int tp, String location) {
    argv.getChoice("replica_scheduler_config_type", "sarathi", "vllm_v1");
    argv.getChoice(PREFIX + "scheduling_policy", "fcfs", "fcfs");
    argv.getChoice(PREFIX + "enable_preemption", "true", "true");
    int budget = argv.getInt(PREFIX + "max_tokens_in_batch", 1, 16_384);
    int maxBatchSize = argv.getInt(PREFIX + "batch_size_cap", 1, 128);
    int threshold = argv.getInt(PREFIX + "long_prefill_token_threshold", 0, 0);
    List<String> flags =
        List.of(
            "--tensor-parallel-size " + tp,
            // vLLM requires max-num-seqs <= the token budget; more could not run in one step.
            "--max-num-seqs " + Math.min(maxBatchSize, budget),
            "--max-num-batched-tokens " + budget,
            "--long-prefill-token-threshold " + threshold,
            formatSwitch(argv, "enable_chunked_prefill"),
            formatSwitch(argv, "enable_prefix_caching"),
            "--no-async-scheduling --no-scheduler-reserve-full-isl",
            formatBlockFlags(argv),
            formatGraphFlags(argv, maxBatchSize));
    return ServerArgs.parse(String.join(" ", flags), location);
  }

  private static String formatSwitch(FrontierArgs argv, String name) {
    return (argv.isEnabled(PREFIX + name) ? "--" : "--no-") + name.replace('_', '-');
  }

  static int getBlockTokens(FrontierArgs argv) {
    return argv.getInt(PREFIX + "block_size", 1, 16);
  }

  static boolean usesGraphs(FrontierArgs argv) {
    return !getGraphMode(argv).equals("none");
  }

  private static String getGraphMode(FrontierArgs argv) {
    return argv.getChoice(
        "decode_cuda_graph_mode", "none", "none", "piecewise", "full_decode_only");
  }

  /** Adds one block, because vLLM reserves a null block that Frontier does not count. */
  private static String formatBlockFlags(FrontierArgs argv) {
    argv.getChoice(PREFIX + "num_blocks_mode", "memory_planner_profiled", "explicit");
    argv.require(PREFIX + "num_blocks");
    int blocks = argv.getInt(PREFIX + "num_blocks", 1, 1);
    double reserved =
        Math.floor(argv.getDouble(PREFIX + "watermark_blocks_fraction", 0.01) * blocks);
    BigDecimal watermark =
        BigDecimal.valueOf((reserved + 0.5) / (blocks + 1)).setScale(10, RoundingMode.HALF_EVEN);
    return "--block-size %s --num-gpu-blocks-override %s --watermark %s"
        .formatted(getBlockTokens(argv), blocks + 1, watermark.toPlainString());
  }

  private static String formatGraphFlags(FrontierArgs argv, int maxBatchSize) {
    argv.getChoice("use_cuda_graph", "false", "false");
    int maxSize = Math.min(maxBatchSize, CudaGraphSizes.MAX_SIZE);
    List<Integer> defaultSizes = new ArrayList<>(List.of(1, 2, 4));
    IntStream.iterate(8, size -> size <= maxSize, size -> size + 8).forEach(defaultSizes::add);
    List<Integer> sizes = argv.getInts(CAPTURE_SIZES, 1, defaultSizes);
    if (usesGraphs(argv)) {
      return "-cc.cudagraph_mode %s --cudagraph-capture-sizes %s"
          .formatted(getGraphMode(argv).toUpperCase(Locale.ROOT), StringUtils.join(sizes, ' '));
    }
    if (argv.has(CAPTURE_SIZES)) {
      argv.addError(CAPTURE_SIZES, "needs a --decode_cuda_graph_mode other than none");
    }
    return "--enforce-eager";
  }
}
