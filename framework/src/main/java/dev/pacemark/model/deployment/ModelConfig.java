package dev.pacemark.model.deployment;

import java.nio.file.Path;

/**
 * A model's dimensions, from its Hugging Face {@code config.json}.
 *
 * @param mlpWidth the MLP intermediate size; per expert in an MoE model
 * @param expertCount 0 for a dense model
 * @param rmsNorm false for LayerNorm, which the profiles time only before attention
 * @param fusedAddNorm whether the residual add is fused into the norm kernel
 */
public record ModelConfig(
    Path file,
    String type,
    int layerCount,
    int hiddenSize,
    int queryHeads,
    int kvHeads,
    int mlpWidth,
    int vocabSize,
    int expertCount,
    int expertsPerToken,
    boolean gatedMlp,
    boolean qkNorm,
    boolean outputGate,
    boolean rmsNorm,
    boolean fusedAddNorm) {

  public boolean hasExperts() {
    return expertCount > 0;
  }

  /** Returns one layer's activation size for {@code tokens}, at 2 bytes per element. */
  public long computeActivationBytes(long tokens) {
    return tokens * hiddenSize * 2;
  }
}
