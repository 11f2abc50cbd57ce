package dev.pacemark.model.metric;

import dev.pacemark.common.error.BadInputException;

/** The allowed deviation of a metric from a reference, such as {@code tpot.mean 5%}. */
public record Tolerance(MetricKey metricKey, double percent) {

  public Tolerance {
    if (!Double.isFinite(percent) || percent < 0) {
      throw new BadInputException(
          "the tolerance on %s must be finite and at least 0, not %s"
              .formatted(metricKey.getLabel(), percent));
    }
  }

  /** For regression checks: a value better than {@code reference} always passes. */
  public RelativeLimit toOneSidedLimit(String name, MetricValues reference) {
    return RelativeLimit.of(this, name, reference, false);
  }

  /** For predictions: a deviation from {@code reference} in either direction can fail. */
  public RelativeLimit toTwoSidedLimit(String name, MetricValues reference) {
    return RelativeLimit.of(this, name, reference, true);
  }

  /** Returns the error message for a recording that lacks this tolerance's metric. */
  public String formatUnrecordedError() {
    return "the tolerance '%s' applies to no case, because none has a recorded %s"
        .formatted(this, metricKey.getLabel());
  }

  @Override
  public String toString() {
    return metricKey.getLabel() + " " + Unit.formatPlain(percent) + "%";
  }
}
