package dev.pacemark.sim.cost.profile;

import static java.util.stream.Collectors.joining;

import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.ProfileTable;
import dev.pacemark.model.deployment.TimingCurve;
import dev.pacemark.sim.cost.LinearDecodeCost;
import dev.pacemark.sim.cost.profile.ForestPredictor.TimeEstimate;
import dev.pacemark.sim.model.Step;
import dev.pacemark.target.spi.OperatorCost;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A step-time model that sums the operator times over all layers, with no other overhead. */
final class ProfileCostModel implements LinearDecodeCost {
  private static final int MAX_CACHE_SIZE = 1 << 16;

  /** The step properties that determine the time of the non-attention operators. */
  private record BatchKey(long tokens, boolean hasPrefill, boolean hasDecode, boolean inGraph) {}

  private final LayerSpec layer;
  private final OperatorCostEstimator estimator;
  private final Map<Operator, TimingCurve> curves = new EnumMap<>(Operator.class);
  private final List<Operator> attentionOps;
  private final List<Operator> otherOps;
  private final Map<BatchKey, List<OperatorCost>> costCache = new ConcurrentHashMap<>();

  ProfileCostModel(LayerSpec layer, List<TimingCurve> curves, OperatorCostEstimator estimator) {
    this.layer = layer;
    this.estimator = estimator;
    curves.forEach(curve -> curve.operators().forEach(op -> this.curves.put(op, curve)));
    Predicate<Operator> isAttention = op -> LayerSpec.getTable(op) == ProfileTable.ATTENTION;
    attentionOps = layer.getOperators().stream().filter(isAttention).toList();
    otherOps = layer.getOperators().stream().filter(isAttention.negate()).toList();
  }

  @Override
  public List<OperatorCost> computeOperatorCosts(Step step) {
    if (costCache.size() > MAX_CACHE_SIZE) {
      costCache.clear();
    }
    List<OperatorCost> costs = computeCosts(attentionOps, step);
    boolean inGraph = OperatorCostEstimator.runsInGraph(step);
    BatchKey key =
        new BatchKey(step.getPaddedTokens(), step.hasPrefill(), step.decodeRequests() > 0, inGraph);
    costs.addAll(costCache.computeIfAbsent(key, _ -> computeCosts(otherOps, step)));
    return costs;
  }

  private List<OperatorCost> computeCosts(List<Operator> operators, Step step) {
    List<OperatorCost> costs = new ArrayList<>();
    for (Operator operator : operators) {
      TimingCurve curve = curves.get(operator);
      if (curve == null && isActive(operator, step)) {
        costs.add(estimator.estimateCost(operator, step));
      } else if (curve != null && operator == findFirstActive(curve, step)) {
        costs.add(computeCurveCost(curve, operator, step.getPaddedTokens()));
      }
    }
    return costs;
  }

  private boolean isActive(Operator operator, Step step) {
    return switch (operator) {
      case ATTN_PREFILL -> step.hasPrefill();
      case ATTN_DECODE -> step.decodeRequests() > 0;
      default -> layer.countCalls(operator) > 0;
    };
  }

  /** A curve covers all the operators that it replaces, so only one of them gets its cost. */
  private @Nullable Operator findFirstActive(TimingCurve curve, Step step) {
    return curve.operators().stream().filter(op -> isActive(op, step)).findFirst().orElse(null);
  }

  private OperatorCost computeCurveCost(TimingCurve curve, Operator first, long tokens) {
    boolean inBytes = curve.sizeUnit() == TimingCurve.SizeUnit.BYTES;
    long size = inBytes ? layer.model().computeActivationBytes(tokens) : tokens;
    TimeEstimate time = interpolate(curve.getPoints(layer.tp()), (double) size);
    String source = "curve " + curve.getName();
    int calls = layer.countCalls(first);
    return new OperatorCost(
        getLabel(first), source, true, calls, calls * time.ms(), time.extrapolated(), "");
  }

  @Override
  public List<String> getOperatorNames() {
    return layer.getOperators().stream().map(this::getLabel).distinct().toList();
  }

  private String getLabel(Operator operator) {
    TimingCurve curve = curves.get(operator);
    return curve == null
        ? operator.getLabel()
        : curve.operators().stream().map(Operator::getLabel).collect(joining("+"));
  }

  private static TimeEstimate interpolate(NavigableMap<Double, Double> points, double size) {
    Map.Entry<Double, Double> lower = points.floorEntry(size);
    Map.Entry<Double, Double> upper = points.higherEntry(size);
    if (lower == null) {
      return new TimeEstimate(points.firstEntry().getValue(), true);
    }
    if (upper == null) {
      return new TimeEstimate(lower.getValue(), size > lower.getKey());
    }
    double fraction = (size - lower.getKey()) / (upper.getKey() - lower.getKey());
    return new TimeEstimate(
        lower.getValue() + fraction * (upper.getValue() - lower.getValue()), false);
  }

  @Override
  public double computeStepMs(Step step) {
    double ms = 0;
    for (OperatorCost cost : computeOperatorCosts(step)) {
      ms += cost.timeMs();
    }
    return ms;
  }

  /** The mean context grows by one token per step; the time changes only with its rounded value. */
  @Override
  public int countLinearSteps(Step step) {
    if (step.decodeRequests() == 0) {
      return 1;
    }
    long meanContext = step.contextTokens() / step.decodeRequests();
    return (int) (AttentionFeatures.getDecodeContext(step) - meanContext) + 1;
  }
}
