package dev.pacemark.model.deployment;

import java.util.Locale;

/** The tables of operator times. Eager-mode times include kernel launch overhead. */
public enum ProfileTable {
  LINEAR_OP,
  ATTENTION,
  MOE,
  LINEAR_OP_KERNEL_ONLY,
  ATTENTION_KERNEL_ONLY,
  MOE_KERNEL_ONLY,
  ALL_REDUCE;

  /** Returns the deployment field name, which is also the base name of the CSV file. */
  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }

  public boolean isKernelOnly() {
    return name().endsWith("_KERNEL_ONLY");
  }

  /** Returns the table that times the same operators inside a CUDA graph. */
  public ProfileTable toKernelOnly() {
    return switch (this) {
      case LINEAR_OP -> LINEAR_OP_KERNEL_ONLY;
      case ATTENTION -> ATTENTION_KERNEL_ONLY;
      case MOE -> MOE_KERNEL_ONLY;
      default -> this;
    };
  }
}
