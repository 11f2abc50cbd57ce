package dev.pacemark.analysis.regression;

import java.util.Locale;

/** A component of latency, with the typical causes of a small and of a large slowdown. */
enum CostComponent {
  PREFILL(
      "prefill time per token",
      "a smaller chunk size, another attention or MoE kernel, lower GPU clocks, or other load on"
          + " the GPUs",
      "traffic between GPUs uses a slower transport, as when NCCL falls back from RDMA to sockets;"
          + " or a kernel has fallen back to a generic one"),
  DECODE(
      "decode time per step",
      "other CUDA graph sizes or kernels, a busy host CPU, lower GPU clocks, or slower all-reduces",
      "CUDA graphs are off, or the all-reduce uses a slower transport, as when NCCL falls back from"
          + " RDMA to sockets"),
  DELAY(
      "the fixed delay before the first token",
      "a slower tokenizer, gateway or network path, or more overhead in each step",
      "a proxy, a gateway or a busy host CPU delays requests");

  /** At or above this slowdown factor, tuning is an unlikely cause. */
  private static final double LARGE_FACTOR = 3;

  private final String description;
  private final String smallCauses;
  private final String largeCauses;

  CostComponent(String description, String smallCauses, String largeCauses) {
    this.description = description;
    this.smallCauses = smallCauses;
    this.largeCauses = largeCauses;
  }

  String getDescription() {
    return description;
  }

  String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** All cases use the same kernels, so a slowdown in only a few has other likely causes. */
  String getIsolatedCause() {
    return "since most cases are unchanged: "
        + (this == PREFILL
            ? "cache hits in the baseline, prompts that were batched differently, "
            : "a kernel or CUDA graph for these batch sizes, ")
        + "or a transient disturbance";
  }

  String getCauses(double factor) {
    return factor < LARGE_FACTOR ? smallCauses : largeCauses;
  }
}
