package dev.pacemark.sim.cost.profile;

import dev.pacemark.model.deployment.ModelConfig;
import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.ProfileTable;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Selects the training rows of one forest from a profile. */
record ProfileRowSelector(LayerSpec layer, boolean uniformRouting) {
  private static final List<String> TOKEN_COLUMNS = List.of("num_tokens");

  /** These run on full activations on every GPU, so they are profiled at TP 1 only. */
  private static final Set<Operator> REPLICATED =
      Set.of(Operator.INPUT_LAYERNORM, Operator.POST_ATTENTION_LAYERNORM, Operator.ADD);

  /** Returns the eager-mode forest keys of {@code operator}. Only the first is required. */
  List<ForestKey> getKeys(Operator operator) {
    boolean isGating =
        operator == Operator.MOE_GATING_LINEAR || operator == Operator.MOE_GATING_ROUTING_TOPK;
    boolean isAttention = operator == Operator.ATTN_PREFILL || operator == Operator.ATTN_DECODE;
    return isAttention || (isGating && layer.model().type().equals("qwen3_moe"))
        ? List.of(ForestKey.of(operator), ForestKey.ofPrefill(operator))
        : List.of(ForestKey.of(operator));
  }

  TrainingSet select(ForestKey key, ProfileFile profile) {
    Operator operator = key.operator();
    return TrainingSet.of(
        switch (LayerSpec.getTable(operator)) {
          case ATTENTION -> new AttentionRowSelector(profile, layer).select(key);
          case MOE -> selectMoe(key, profile);
          case ALL_REDUCE -> selectAllReduce(profile);
          default -> selectLinear(operator, profile);
        });
  }

  /** Returns notes to append to the file name, each preceded by a comma. */
  String describe(ProfileFile profile, ProfileTable table) {
    String precision = profile.getCondition("profiling_precision");
    String notes = precision.isEmpty() ? "" : ", " + precision;
    String type = profile.getCondition("measurement_type");
    if (!type.isEmpty()
        && table != ProfileTable.ALL_REDUCE
        && type.equalsIgnoreCase("KERNEL_ONLY") != table.isKernelOnly()) {
      notes += ", but its measurement_type is " + type;
    }
    if (table.toKernelOnly() == ProfileTable.ATTENTION_KERNEL_ONLY) {
      int blockTokens = new AttentionRowSelector(profile, layer).getBlockTokens();
      notes += ", blocks of " + blockTokens;
      notes += blockTokens == layer.blockTokens() ? "" : " instead of " + layer.blockTokens();
    }
    return notes;
  }

  private Stream<double[]> selectLinear(Operator operator, ProfileFile profile) {
    ModelConfig model = layer.model();
    return profile
        .getAllRows()
        .matchModel("n_embd", model.hiddenSize())
        .matchModel("n_head", model.queryHeads())
        .matchModel("n_kv_head", model.kvHeads())
        .matchModel("n_expanded_embd", model.mlpWidth())
        .matchModel("vocab_size", model.vocabSize())
        .matchModel("use_gated_mlp", model.gatedMlp())
        .matchModel("use_qk_norm", model.qkNorm())
        .matchModel("attn_output_gate", model.outputGate())
        .matchTp(ProfileFile.TP_COLUMN, REPLICATED.contains(operator) ? 1 : layer.tp())
        .extractRows(operator, TOKEN_COLUMNS);
  }

  private Stream<double[]> selectMoe(ForestKey key, ProfileFile profile) {
    ModelConfig model = layer.model();
    Operator operator = key.operator();
    ProfileRowSet rows =
        profile
            .getAllRows()
            .matchModel("num_experts", model.expertCount())
            .matchModel("router_topk", model.expertsPerToken())
            .matchModel("hidden_dim", model.hiddenSize())
            .matchModel("expert_hidden_dim", model.mlpWidth())
            .matchTp(ProfileFile.TP_COLUMN, layer.tp());
    List<String> columns =
        ExpertLoad.COLUMNS.stream().allMatch(profile::has) ? ExpertLoad.COLUMNS : TOKEN_COLUMNS;
    String routing = uniformRouting ? "uniform_topk" : "standard_fused_topk";
    return switch (operator) {
      case MOE_SHUFFLING -> rows.extractRows(operator, columns);
      case MOE_GROUPED_GEMM ->
          rows.where("expert_parallel_size", size -> !(size > 1)).extractRows(operator, columns);
      case MOE_GATING_LINEAR -> selectGating(rows, key);
      default -> selectGating(rows.whereText("routing_runtime_path", routing), key);
    };
  }

  private static Stream<double[]> selectGating(ProfileRowSet rows, ForestKey key) {
    String context = "gating_runtime_context";
    ProfileRowSet matches =
        key.withPrefill()
            ? rows.whereText(context, "prefill_hot")
                .whereText(context + "_impl", "ffn_like_prefix_20x")
            : rows.whereText(context, "standalone_legacy");
    return matches.extractRows(key.operator(), TOKEN_COLUMNS);
  }

  /** The feature is the number of two-byte elements. GPUs are assigned node by node. */
  private Stream<double[]> selectAllReduce(ProfileFile profile) {
    double[] perNode = profile.getNumbers("devices_per_node");
    double[] maxPerNode = profile.getNumbers("max_devices_per_node");
    return profile
        .getAllRows()
        .whereText("collective", "all_reduce")
        .matchTp("num_workers", layer.tp())
        .where(i ->
            Double.isNaN(perNode[i]) || perNode[i] == layer.tp() || perNode[i] == maxPerNode[i])
        .extractRows(Operator.ALL_REDUCE, List.of("size"))
        .map(row -> new double[] {row[0] / 2, row[1]});
  }
}
