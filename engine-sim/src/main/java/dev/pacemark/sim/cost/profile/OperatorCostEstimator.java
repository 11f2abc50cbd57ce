package dev.pacemark.sim.cost.profile;

import static dev.pacemark.model.deployment.Operator.ALL_REDUCE;
import static dev.pacemark.model.deployment.Operator.ATTN_DECODE;
import static dev.pacemark.model.deployment.Operator.ATTN_PREFILL;
import static java.util.Objects.requireNonNull;

import dev.pacemark.model.deployment.Operator;
import dev.pacemark.sim.cost.profile.ForestPredictor.TimeEstimate;
import dev.pacemark.sim.model.Step;
import dev.pacemark.target.spi.OperatorCost;
import java.util.Map;

/**
 * Estimates an operator's time in a step from the matching forest.
 *
 * @param routingFallback whether the top-k kernel is profiled only for the other routing mode
 */
record OperatorCostEstimator(
    LayerSpec layer,
    ExpertLoad load,
    boolean allReduceFormula,
    boolean routingFallback,
    Map<ForestKey, ForestPredictor> eager,
    Map<ForestKey, ForestPredictor> kernelOnly) {
  /** Factor on batched attention kernels with grouped-query attention. */
  private static final double BATCHING_OVERHEAD = 1.1;

  // Frontier tabulates its all-reduce forest up to this size, and uses this link model above it.
  private static final long MAX_TABULATED_ELEMENTS = 100_000;
  private static final double LINK_LATENCY_MS = 0.001;
  private static final double LINK_BYTES_PER_MS = 75e6;

  /** Returns whether {@code step} runs in a CUDA graph, without launch overhead. */
  static boolean runsInGraph(Step step) {
    return step.graph().isCaptured() && !step.hasPrefill();
  }

  OperatorCost estimateCost(Operator operator, Step step) {
    long tokens = step.getPaddedTokens();
    ForestKey key = ForestKey.of(operator);
    return switch (operator) {
      case ATTN_KV_CACHE_SAVE -> predict(key, step, 1, AttentionFeatures.ofCacheSave(step));
      case ATTN_PREFILL -> estimatePrefill(step);
      case ATTN_DECODE -> estimateDecode(step);
      case ALL_REDUCE -> estimateAllReduce(layer.model().computeActivationBytes(tokens));
      case MOE_SHUFFLING, MOE_GROUPED_GEMM ->
          getPredictor(key, step).getFeatureCount() == 1
              ? predict(key, step, 1, (double) tokens)
              : predict(key, step, 1, load.computeFeatures(tokens));
      case MOE_GATING_ROUTING_TOPK -> {
        OperatorCost cost = estimateByTokens(operator, step);
        yield routingFallback ? markFallback(cost, "another routing", "no-routing-profile") : cost;
      }
      default -> estimateByTokens(operator, step);
    };
  }

  private OperatorCost estimateByTokens(Operator operator, Step step) {
    boolean withPrefill = step.hasPrefill() && eager.containsKey(ForestKey.ofPrefill(operator));
    return predict(new ForestKey(operator, withPrefill), step, 1, (double) step.getPaddedTokens());
  }

  private OperatorCost estimatePrefill(Step step) {
    ForestKey multiKey = ForestKey.ofPrefill(ATTN_PREFILL);
    if (step.chunks().size() > 1 && eager.containsKey(multiKey)) {
      return predict(multiKey, step, 1, AttentionFeatures.ofPrefills(step.chunks()));
    }
    double[] features = AttentionFeatures.ofSinglePrefill(step.chunks());
    return predict(ForestKey.of(ATTN_PREFILL), step, getOverhead(step.chunks().size()), features);
  }

  private OperatorCost estimateDecode(Step step) {
    ForestKey mixedKey = ForestKey.ofPrefill(ATTN_DECODE);
    if (step.hasPrefill() && eager.containsKey(mixedKey)) {
      return predict(mixedKey, step, 1, AttentionFeatures.ofMixedDecode(step));
    }
    int requests = step.getPaddedRequests();
    double[] features = {requests, (double) AttentionFeatures.getDecodeContext(step)};
    OperatorCost cost = predict(ForestKey.of(ATTN_DECODE), step, getOverhead(requests), features);
    return step.hasPrefill() ? markFallback(cost, "a mixed step", "no-mixed-profile") : cost;
  }

  private double getOverhead(int requests) {
    boolean isGroupedQuery = layer.model().kvHeads() < layer.model().queryHeads();
    return requests > 1 && isGroupedQuery ? BATCHING_OVERHEAD : 1;
  }

  private OperatorCost estimateAllReduce(long bytes) {
    if (allReduceFormula && bytes / 2 > MAX_TABULATED_ELEMENTS) {
      double ringBytes = 2.0 * (layer.tp() - 1) / layer.tp() * bytes;
      double ms = LINK_LATENCY_MS + ringBytes / LINK_BYTES_PER_MS;
      return toCost(ALL_REDUCE, "formula", ms, false);
    }
    TimeEstimate time = requireNonNull(eager.get(ForestKey.of(ALL_REDUCE))).predict(bytes / 2.0);
    return toCost(ALL_REDUCE, "forest", time.ms(), time.extrapolated());
  }

  private ForestPredictor getPredictor(ForestKey key, Step step) {
    return requireNonNull((isKernelOnly(key, step) ? kernelOnly : eager).get(key));
  }

  private boolean isKernelOnly(ForestKey key, Step step) {
    return runsInGraph(step) && kernelOnly.containsKey(key);
  }

  private OperatorCost predict(ForestKey key, Step step, double factor, double... features) {
    TimeEstimate time = getPredictor(key, step).predict(features);
    boolean isKernelOnly = isKernelOnly(key, step);
    String source = isKernelOnly ? "kernel-only forest" : "eager forest";
    OperatorCost cost = toCost(key.operator(), source, time.ms() * factor, time.extrapolated());
    return runsInGraph(step) && !isKernelOnly
        ? markFallback(cost, "a graph", "no-kernel-profile")
        : cost;
  }

  private OperatorCost toCost(
      Operator operator, String source, double callMs, boolean extrapolated) {
    int calls = layer.countCalls(operator);
    return new OperatorCost(
        operator.getLabel(), source, false, calls, calls * callMs, extrapolated, "");
  }

  private static OperatorCost markFallback(OperatorCost cost, String missingProfile, String flag) {
    String source = cost.source() + " for " + missingProfile;
    return new OperatorCost(
        cost.operator(), source, false, cost.callCount(), cost.timeMs(), cost.extrapolated(), flag);
  }
}
