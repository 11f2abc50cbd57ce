package dev.pacemark.analysis.check;

import dev.pacemark.model.load.LoadSpec;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.Unit;
import java.util.Optional;

/** Checks that there are enough samples to estimate a percentile. */
public final class SampleSizeValidator {
  private static final double ALPHA = 0.05;

  private SampleSizeValidator() {}

  /** Returns a warning if the true percentile exceeds all samples with probability over 5%. */
  static Optional<String> validate(MetricKey metric, long sampleCount) {
    if (!(metric instanceof MetricKey.Percentile percentile) || metric.isExtreme()) {
      return Optional.empty();
    }
    double fraction = Math.max(percentile.percent(), 100 - percentile.percent()) / 100;
    long minCount = (long) Math.ceil(StrictMath.log(ALPHA) / StrictMath.log(fraction));
    String warning =
        "too few samples: p" + Unit.formatPlain(percentile.percent()) + " needs " + minCount;
    return sampleCount >= minCount ? Optional.empty() : Optional.of(warning);
  }

  /** Estimates the sample count of one repetition from {@code load}, and validates it. */
  public static Optional<String> validate(MetricKey metric, LoadSpec load) {
    boolean isItl =
        metric instanceof MetricKey.LatencyStatistic statistic
            && statistic.latency() == LatencyKind.ITL;
    long sampleCount =
        load.requestCount() * (isItl ? Math.max(1L, load.output().getQuantile(0.5) - 1) : 1);
    return validate(metric, sampleCount).map(warning -> "n=" + sampleCount + ", " + warning);
  }
}
