package dev.pacemark.sim.cost.profile;

import dev.pacemark.model.deployment.ModelConfig;
import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.ProfileTable;
import java.util.List;
import java.util.stream.Stream;

/**
 * One layer of a model as a deployment runs it.
 *
 * @param blockTokens the KV block size
 * @param usesGraphs whether any step runs in a CUDA graph
 */
public record LayerSpec(ModelConfig model, int tp, int blockTokens, boolean usesGraphs) {
  /** Returns the calls of {@code operator} in all layers of a step that uses it. */
  int countCalls(Operator operator) {
    return model.layerCount() * countLayerCalls(operator);
  }

  private int countLayerCalls(Operator operator) {
    return switch (operator) {
      case POST_ATTENTION_LAYERNORM -> model.rmsNorm() ? 1 : 0;
      case MLP_UP_PROJ, MLP_ACT, MLP_DOWN_PROJ -> model.hasExperts() ? 0 : 1;
      case ADD -> model.fusedAddNorm() ? 0 : model.hasExperts() ? 2 : 1;
      // One after attention and one after the MLP.
      case ALL_REDUCE -> tp > 1 ? 2 : 0;
      default -> !operator.isMoe() || model.hasExperts() ? 1 : 0;
    };
  }

  List<Operator> getOperators() {
    return Stream.of(Operator.values()).filter(operator -> countCalls(operator) > 0).toList();
  }

  /** Returns the eager-mode profile table that contains {@code operator}. */
  static ProfileTable getTable(Operator operator) {
    return switch (operator) {
      case ATTN_KV_CACHE_SAVE, ATTN_PREFILL, ATTN_DECODE -> ProfileTable.ATTENTION;
      case ALL_REDUCE -> ProfileTable.ALL_REDUCE;
      default -> operator.isMoe() ? ProfileTable.MOE : ProfileTable.LINEAR_OP;
    };
  }
}
