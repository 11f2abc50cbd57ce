package dev.pacemark.analysis.regression;

import static dev.pacemark.analysis.regression.PhaseTimeRatios.THRESHOLD;
import static java.util.stream.Collectors.joining;

import dev.pacemark.model.metric.Unit;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import org.hipparchus.stat.StatUtils;

/**
 * The slowdown of one cost component across all cases.
 *
 * @param factor the geometric mean slowdown; 1 if there is none
 */
record ComponentSlowdown(CostComponent component, double factor, String description, String cause) {
  private static final int MAX_LISTED_CASES = 3;

  /** A log slowdown below this fraction of the largest one is treated as a side effect. */
  private static final double MIN_LOG_SHARE = 0.25;

  ComponentSlowdown(CostComponent component, double factor, String finding) {
    this(
        component, factor, component.getDescription() + " " + finding, component.getCauses(factor));
  }

  /** Creates the result of a component that is not known to be slower. */
  static ComponentSlowdown none(CostComponent component, String finding) {
    return new ComponentSlowdown(component, 1, component.getLabel() + " " + finding, "");
  }

  static List<ComponentSlowdown> of(List<PhaseTimeRatios> ratios) {
    return List.of(
        detectFixedDelay(ratios)
            .orElse(of(CostComponent.PREFILL, ratios, PhaseTimeRatios::prefill)),
        of(CostComponent.DECODE, ratios, PhaseTimeRatios::decode));
  }

  private static ComponentSlowdown of(
      CostComponent component,
      List<PhaseTimeRatios> ratios,
      ToDoubleFunction<PhaseTimeRatios> getter) {
    double[] measured =
        ratios.stream()
            .mapToDouble(getter)
            .filter(factor -> !Double.isNaN(factor))
            .sorted()
            .toArray();
    if (measured.length == 0) {
      return none(component, "was not measured");
    }
    List<PhaseTimeRatios> slower =
        ratios.stream().filter(ratio -> getter.applyAsDouble(ratio) > THRESHOLD).toList();
    if (slower.isEmpty()) {
      return none(component, measured[0] < 1 / THRESHOLD ? "is no slower" : "is unchanged");
    }
    double[] factors = slower.stream().mapToDouble(getter).sorted().toArray();
    String low = formatFactor(factors[0]);
    String high = formatFactor(factors[factors.length - 1]);
    String range = low.equals(high) ? low : low + " to " + high;
    // Unchanged cases count as 1, so that a single outlier cannot dominate the diagnosis.
    double meanFactor =
        StrictMath.pow(StatUtils.geometricMean(factors), (double) slower.size() / measured.length);
    boolean isolated = 2 * slower.size() < measured.length;
    return new ComponentSlowdown(
        component,
        meanFactor,
        "%s is %s times the baseline's in %s"
            .formatted(component.getDescription(), range, describeCases(slower, measured.length)),
        isolated ? component.getIsolatedCause() : component.getCauses(meanFactor));
  }

  private static String describeCases(List<PhaseTimeRatios> slower, int caseCount) {
    if (slower.size() == caseCount) {
      return caseCount == 1
          ? slower.getFirst().caseName()
          : "all " + caseCount + " cases that measure it";
    }
    String names =
        slower.stream()
            .limit(MAX_LISTED_CASES)
            .map(PhaseTimeRatios::caseName)
            .collect(joining(", "));
    String ellipsis = slower.size() > MAX_LISTED_CASES ? ", ..." : "";
    return "%s of %s cases (%s%s)".formatted(slower.size(), caseCount, names, ellipsis);
  }

  /** If short and long TTFTs grew by the same amount, the cause is not prefill work. */
  private static Optional<ComponentSlowdown> detectFixedDelay(List<PhaseTimeRatios> ratios) {
    List<PhaseTimeRatios> measured =
        ratios.stream()
            .filter(ratio -> !Double.isNaN(ratio.prefill()))
            .sorted(Comparator.comparingDouble(PhaseTimeRatios::ttftMs))
            .toList();
    if (measured.size() < 2) {
      return Optional.empty();
    }
    double factor = measured.getFirst().prefill();
    double addedMs = measured.getFirst().computeAddedTtftMs();
    Predicate<PhaseTimeRatios> hasSameDelay =
        ratio ->
            Math.abs(ratio.computeAddedTtftMs() - addedMs)
                < Math.max(addedMs / 2, (THRESHOLD - 1) * ratio.ttftMs());
    if (factor > THRESHOLD
        && measured.getLast().prefill() - 1 < (factor - 1) / 3
        && measured.stream().allMatch(hasSameDelay)) {
      String delay = Unit.MILLISECONDS.format(roundToDigits(addedMs, 2));
      String finding = "has grown by about " + delay + ", independent of the prompt length";
      return Optional.of(new ComponentSlowdown(CostComponent.DELAY, factor, finding));
    }
    return Optional.empty();
  }

  static String formatFactor(double factor) {
    return Unit.formatPlain(
        factor >= 10 ? Math.rint(factor) : roundToDigits(factor, factor < 2 ? 3 : 2));
  }

  private static double roundToDigits(double value, int digits) {
    return new BigDecimal(value).round(new MathContext(digits)).doubleValue();
  }

  /** Whether this slowdown is large enough, relative to {@code largest}, to be reported. */
  boolean isComparableTo(ComponentSlowdown largest) {
    return factor > 1 && StrictMath.log(factor) >= MIN_LOG_SHARE * StrictMath.log(largest.factor);
  }
}
