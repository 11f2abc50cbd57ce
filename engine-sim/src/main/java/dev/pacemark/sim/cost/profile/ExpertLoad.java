package dev.pacemark.sim.cost.profile;

import dev.pacemark.model.deployment.ModelConfig;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.OptionalInt;
import java.util.stream.IntStream;
import org.hipparchus.random.MersenneTwister;

/** The distribution of a step's tokens over the experts, assumed equal in all layers. */
final class ExpertLoad {
  /** The profile columns that correspond to {@link #computeFeatures}. */
  static final List<String> COLUMNS =
      List.of(
          "total_routed_tokens",
          "num_experts_per_device",
          "hidden_dim",
          "expert_hidden_dim",
          "router_topk",
          "model_expansion_ratio",
          "tokens_per_expert_avg",
          "tokens_to_experts_ratio",
          "expert_utilization",
          "min_load_ratio",
          "load_imbalance_cv",
          "max_load_ratio",
          "load_entropy",
          "load_gini_coefficient");

  private static final double MIN_WEIGHT = 0.1;

  private final ModelConfig model;
  private final double[] shares;

  ExpertLoad(ModelConfig model, OptionalInt seed) {
    this.model = model;
    double[] weights = new double[model.expertCount()];
    MersenneTwister random = new MersenneTwister(seed.orElse(0));
    Arrays.setAll(
        weights, _ -> seed.isEmpty() ? 1 : MIN_WEIGHT + (1 - MIN_WEIGHT) * nextDouble(random));
    double sum = Arrays.stream(weights).sum();
    shares = Arrays.stream(weights).map(weight -> weight / sum).toArray();
  }

  /** Matches NumPy's 53-bit double from two draws, so that a seed reproduces Frontier's. */
  private static double nextDouble(MersenneTwister random) {
    return ((random.nextInt() >>> 5) * 0x1p26 + (random.nextInt() >>> 6)) * 0x1p-53;
  }

  /** Apportions the routed tokens to the experts by the largest remainder method. */
  long[] countTokens(long tokens) {
    long routed = tokens * model.expertsPerToken();
    long[] counts = Arrays.stream(shares).mapToLong(share -> (long) (routed * share)).toArray();
    var byRemainder = Comparator.<Integer>comparingDouble(i -> counts[i] - routed * shares[i]);
    IntStream.range(0, counts.length)
        .boxed()
        .sorted(byRemainder.thenComparingDouble(i -> -shares[i]))
        .limit(routed - Arrays.stream(counts).sum())
        .toList()
        .forEach(i -> counts[i]++);
    return counts;
  }

  double[] computeFeatures(long tokens) {
    long[] counts = countTokens(tokens);
    Arrays.sort(counts);
    int experts = counts.length;
    double routed = (double) tokens * model.expertsPerToken();
    double mean = routed / experts;
    double activeCount = 0;
    double squares = 0;
    double entropy = 0;
    double rankSum = 0;
    for (int i = 0; i < experts; i++) {
      squares += (counts[i] - mean) * (counts[i] - mean);
      rankSum += (i + 1.0) * counts[i];
      if (counts[i] > 0) {
        activeCount++;
        entropy -= counts[i] / routed * StrictMath.log(counts[i] / routed) / StrictMath.log(2);
      }
    }
    return new double[] {
      routed,
      experts,
      model.hiddenSize(),
      model.mlpWidth(),
      model.expertsPerToken(),
      (double) model.mlpWidth() / model.hiddenSize(),
      mean,
      mean,
      activeCount / experts,
      counts[0] / mean,
      Math.sqrt(squares / experts) / mean,
      counts[experts - 1] / mean,
      entropy,
      2 * rankSum / (experts * routed) - (experts + 1.0) / experts
    };
  }
}
