package dev.pacemark.sim.frontier;

import dev.pacemark.model.deployment.ProfileModelConfig;
import dev.pacemark.model.deployment.ProfileModelConfig.ForestGrid;
import dev.pacemark.model.deployment.ProfileTable;
import java.util.Collections;
import java.util.List;
import java.util.OptionalInt;

/** Parses Frontier's profile paths and execution-time predictor settings. */
final class PredictorFlagsParser {
  private static final String PREFIX = "random_forrest_execution_time_predictor_config_";
  private static final String BACKEND = "vidur_cc_backend_config_";
  private static final int MAX_TREES = 2000;
  private static final int UNLIMITED_DEPTH = 1000;
  private static final int MAX_FOLDS = 100;

  private PredictorFlagsParser() {}

  static ProfileModelConfig parse(FrontierArgs argv, int tp) {
    rejectUnsupported(argv, tp);
    List<Integer> trees = argv.getInts(PREFIX + "num_estimators", 1, List.of(250, 500, 750));
    if (Collections.min(trees) > MAX_TREES) {
      argv.addError(PREFIX + "num_estimators", "exceeds the limit of " + MAX_TREES);
    }
    String routingFlag = "replica_config_moe_routing_mode";
    String routing = argv.getChoice(routingFlag, "simulation", "simulation", "uniform_legacy");
    int routingSeed = argv.getInt("replica_config_moe_routing_seed", 0, 42);
    List<Integer> depths = argv.getInts(PREFIX + "max_depth", 1, List.of(8, 16, 32));
    List<Integer> splitRows = argv.getInts(PREFIX + "min_samples_split", 2, List.of(2, 5, 10));
    List<Integer> allReduceDepths = List.of(5, 10, UNLIMITED_DEPTH);
    return new ProfileModelConfig(
        new ForestGrid(trees, depths, splitRows, parseFolds(argv, PREFIX), 0),
        new ForestGrid(
            List.of(50, 100), allReduceDepths, List.of(2, 5), parseFolds(argv, BACKEND), 42),
        routing.equals("uniform_legacy") ? OptionalInt.empty() : OptionalInt.of(routingSeed),
        true);
  }

  private static int parseFolds(FrontierArgs argv, String prefix) {
    int folds = argv.getInt(prefix + "k_fold_cv_splits", 2, 10);
    if (folds > MAX_FOLDS) {
      argv.addError(prefix + "k_fold_cv_splits", "exceeds the limit of " + MAX_FOLDS);
    }
    return folds;
  }

  private static void rejectUnsupported(FrontierArgs argv, int tp) {
    argv.getChoice("execution_time_predictor_config_type", "random_forrest", "random_forrest");
    argv.getChoice(PREFIX + "enable_dummy_mode", "false", "false");
    argv.getChoice(PREFIX + "skip_cpu_overhead_modeling", "true", "true");
    argv.getChoice("replica_config_moe_routing_distribution_type", "balanced", "balanced");
    argv.requireDefault(PREFIX + "kv_cache_prediction_granularity", 64);
    argv.requireDefault(PREFIX + "attention_decode_batching_overhead_fraction", 0.1);
    argv.requireDefault(PREFIX + "attention_prefill_batching_overhead_fraction", 0.1);
    argv.requireDefault(BACKEND + "intra_node_bandwidth_gbps", 600);
    argv.requireDefault(BACKEND + "network_latency_us", 1);
    if (tp > 1) {
      argv.getChoice("cc_backend_config_type", "astra_sim_analytical", "vidur");
    } else {
      argv.getString("cc_backend_config_type", "");
    }
  }

  /** Returns the path of {@code table} from the command line, or Frontier's default. */
  static String resolvePath(FrontierArgs argv, ProfileTable table, String model, String checkout) {
    String defaultPath =
        table == ProfileTable.ALL_REDUCE
            ? "network/{NETWORK_DEVICE}/all_reduce.csv"
            : "compute/{DEVICE}/{MODEL}/" + table.getLabel() + ".csv";
    String network = argv.getString("replica_config_network_device", "a100_pairwise_nvlink");
    return argv.getString(getFlagName(table), checkout + "/data/profiling/" + defaultPath)
        .replace("{DEVICE}", getDevice(argv))
        .replace("{NETWORK_DEVICE}", network)
        .replace("{MODEL}", model);
  }

  static String getDevice(FrontierArgs argv) {
    return argv.getString("replica_config_device", "a100");
  }

  static String getFlagName(ProfileTable table) {
    String prefix = table == ProfileTable.ALL_REDUCE ? BACKEND : PREFIX;
    return prefix + table.getLabel().replace("attention", "atten") + "_input_file";
  }
}
