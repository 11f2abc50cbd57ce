package dev.pacemark.analysis.regression;

import static java.lang.Double.NaN;
import static java.lang.Double.isNaN;
import static java.lang.StrictMath.exp;

import dev.pacemark.model.load.LoadSpec;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.MetricValues;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.target.spi.SimulatorProvider.ScalableModel;
import java.util.function.DoubleUnaryOperator;

/**
 * The candidate-to-baseline ratios of prefill and decode cost in one case. A ratio is NaN if the
 * case's metrics do not determine it.
 *
 * @param ttftMs the baseline's mean TTFT, or 0
 */
record PhaseTimeRatios(String caseName, double prefill, double decode, double ttftMs) {
  /** A smaller ratio is reported as unchanged. */
  static final double THRESHOLD = 1.04;

  static final MetricKey TTFT = LatencyKind.TTFT.getMeanKey();
  static final MetricKey TPOT = LatencyKind.TPOT.getMeanKey();
  static final MetricKey MEDIAN_ITL = LatencyKind.ITL.getPercentileKey(50);
  private static final int ROUNDS = 2;
  private static final int MAX_SECANT_STEPS = 6;
  private static final double LOG_TOLERANCE = 0.002;

  /** A metric that is less sensitive to a component would amplify model error. */
  private static final double MIN_SENSITIVITY = 0.25;

  /**
   * Scales prefill and decode cost until the simulated metrics change by the measured ratios.
   * Matching ratios instead of values cancels the error of the baseline fit.
   */
  static PhaseTimeRatios refit(CaseResult baseline, CaseResult candidate, ScalableModel model) {
    LoadSpec load = baseline.spec().load();
    MetricKey prefillMetric =
        load.output().max() == 1 && isNaN(computeLogRatio(baseline, candidate, TTFT))
            ? LatencyKind.E2E.getMeanKey()
            : TTFT;
    double prefillChange = computeLogRatio(baseline, candidate, prefillMetric);
    MetricKey decodeMetric =
        chooseDecodeMetric(computeLogRatio(baseline, candidate, MEDIAN_ITL), prefillChange);
    double decodeChange = computeLogRatio(baseline, candidate, decodeMetric);
    MetricValues initial = model.simulate(1, 1);
    double logPrefill = 0;
    double logDecode = 0;
    for (int round = 0; round < ROUNDS; round++) {
      double prefill = exp(logPrefill);
      DoubleUnaryOperator decodeResponse =
          x -> computeLogRatio(initial, model.simulate(prefill, exp(x)), decodeMetric);
      logDecode = solve(decodeResponse, decodeChange, logDecode);
      double decode = exp(logDecode);
      DoubleUnaryOperator prefillResponse =
          x -> computeLogRatio(initial, model.simulate(exp(x), decode), prefillMetric);
      logPrefill = solve(prefillResponse, prefillChange, logPrefill);
    }
    double prefill = exp(logPrefill);
    double decode = exp(logDecode);
    MetricValues fitted = model.simulate(prefill, decode);
    // In an open loop, slower decode causes queueing, which would be attributed to prefill.
    boolean queued =
        load.isOpenLoop()
            && isSignificant(logDecode)
            && isSignificant(logPrefill)
            && logPrefill * logDecode > 0;
    boolean hasPrefill =
        !isNaN(prefillChange)
            && !queued
            && isIdentifiable(fitted, model.simulate(2 * prefill, decode), prefillMetric);
    boolean hasDecode =
        !isNaN(decodeChange)
            && isIdentifiable(fitted, model.simulate(prefill, 2 * decode), decodeMetric);
    double ttftMs = baseline.getValue(prefillMetric).orElse(0);
    return new PhaseTimeRatios(
        candidate.getName(), hasPrefill ? prefill : NaN, hasDecode ? decode : NaN, ttftMs);
  }

  double computeAddedTtftMs() {
    return (prefill - 1) * ttftMs;
  }

  /** Median ITL is a pure decode step, while TPOT includes other requests' prefills. */
  private static MetricKey chooseDecodeMetric(double itlChange, double prefillChange) {
    boolean changed = isSignificant(itlChange) || isSignificant(prefillChange);
    return changed && !isNaN(itlChange) ? MEDIAN_ITL : TPOT;
  }

  private static boolean isIdentifiable(MetricValues fitted, MetricValues doubled, MetricKey key) {
    return computeLogRatio(fitted, doubled, key) > StrictMath.log(1 + MIN_SENSITIVITY);
  }

  /** The secant method in log space, where a metric is nearly proportional to its component. */
  private static double solve(DoubleUnaryOperator function, double expected, double initial) {
    if (isNaN(expected)) {
      return initial;
    }
    double x = initial;
    double y = function.applyAsDouble(x);
    double slope = 1;
    for (int i = 0; i < MAX_SECANT_STEPS && Math.abs(expected - y) > LOG_TOLERANCE; i++) {
      double step = Math.clamp((expected - y) / slope, -4, 4);
      double nextY = function.applyAsDouble(x + step);
      slope = Math.max(MIN_SENSITIVITY, (nextY - y) / step);
      x += step;
      y = nextY;
    }
    return x;
  }

  /** Returns log(after / before) for {@code metric}; NaN if either lacks it. */
  static double computeLogRatio(MetricValues before, MetricValues after, MetricKey metric) {
    return StrictMath.log(after.getValue(metric).orElse(NaN) / before.getValue(metric).orElse(NaN));
  }

  static boolean isSignificant(double logRatio) {
    return Math.abs(logRatio) > StrictMath.log(THRESHOLD);
  }
}
