package dev.pacemark.model.deployment;

import java.util.Locale;

/** The profiled operators of a transformer layer, in execution order. */
public enum Operator {
  INPUT_LAYERNORM,
  ATTN_PRE_PROJ,
  ATTN_ROPE,
  ATTN_KV_CACHE_SAVE,
  ATTN_PREFILL,
  ATTN_DECODE,
  ATTN_POST_PROJ,
  POST_ATTENTION_LAYERNORM,
  MLP_UP_PROJ,
  MLP_ACT,
  MLP_DOWN_PROJ,
  MOE_GATING_LINEAR,
  MOE_GATING_ROUTING_TOPK,
  MOE_SHUFFLING,
  MOE_GROUPED_GEMM,
  ADD,
  ALL_REDUCE;

  private final String label = name().toLowerCase(Locale.ROOT);

  /** Returns the name used in profiles, curves and results. */
  public String getLabel() {
    return label;
  }

  public boolean isMoe() {
    return name().startsWith("MOE_");
  }
}
