package dev.pacemark.sim.cost.profile;

import dev.pacemark.sim.model.Step;
import java.util.Arrays;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import org.apache.commons.lang3.ArrayUtils;

/** Builds the feature vectors of the attention forests from a step. */
final class AttentionFeatures {
  /** Context lengths are rounded up to a multiple of this, so that predictions can be cached. */
  private static final int CONTEXT_GRANULARITY = 64;

  private AttentionFeatures() {}

  static long roundUp(long contextTokens) {
    return Math.ceilDiv(contextTokens, CONTEXT_GRANULARITY) * CONTEXT_GRANULARITY;
  }

  /** Returns the rounded mean context of the decode requests; 0 if there are none. */
  static long getDecodeContext(Step step) {
    return step.decodeRequests() == 0 ? 0 : roundUp(step.contextTokens() / step.decodeRequests());
  }

  static double[] ofCacheSave(Step step) {
    return new double[] {
      (double) (step.countPrefillTokens() + step.decodeRequests()),
      (double) getDecodeContext(step),
      step.chunks().size() + step.decodeRequests()
    };
  }

  /** Merges the chunks into one with the same total context and token pair count. */
  static double[] ofSinglePrefill(List<Step.Chunk> chunks) {
    double squareSum =
        chunks.stream().mapToDouble(chunk -> (double) chunk.tokens() * chunk.tokens()).sum();
    double length = Math.rint(Math.sqrt(squareSum));
    return new double[] {
      chunks.stream().mapToDouble(chunk -> (double) roundUp(chunk.contextTokens())).sum(),
      length * length
    };
  }

  static double[] ofPrefills(List<Step.Chunk> chunks) {
    return ofPrefills(
        chunks.stream().mapToDouble(Step.Chunk::tokens).toArray(),
        chunks.stream().mapToDouble(Step.Chunk::contextTokens).toArray());
  }

  static double[] ofPrefills(double[] lengths, double[] contexts) {
    DoubleSummaryStatistics statistics = Arrays.stream(lengths).summaryStatistics();
    double mean = statistics.getAverage();
    double squareSum = Arrays.stream(lengths).map(x -> (x - mean) * (x - mean)).sum();
    double variance = squareSum / lengths.length;
    return ofPrefills(
        new double[] {
          lengths.length,
          (double) roundUp((long) Arrays.stream(contexts).average().orElse(0)),
          statistics.getSum(),
          mean,
          statistics.getMin(),
          statistics.getMax(),
          variance,
          mean > 0 ? Math.sqrt(variance) / mean : 0
        });
  }

  /** Extends count, context, sum, mean, min, max, variance and coefficient of variation. */
  static double[] ofPrefills(double[] stats) {
    double count = stats[0];
    double sum = stats[2];
    double range = stats[5] - stats[4];
    return ArrayUtils.addAll(
        Arrays.copyOf(stats, 8), sum * sum, range, count * stats[6], count * stats[7]);
  }

  static double[] ofMixedDecode(Step step) {
    int prefills = step.chunks().size();
    double requests = prefills + step.decodeRequests();
    return new double[] {
      step.decodeRequests(),
      (double) getDecodeContext(step),
      prefills,
      (double) step.countPrefillTokens(),
      requests,
      prefills / requests,
      (double) (step.countPrefillTokens() + step.decodeRequests())
    };
  }
}
