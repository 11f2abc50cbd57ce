package dev.pacemark.model.metric;

import java.util.Locale;

/** Metrics that are aggregated over a whole run. */
public enum RunMetric implements MetricKey {
  DURATION(Unit.MILLISECONDS),
  REQUEST_THROUGHPUT(Unit.REQUESTS_PER_SECOND),
  INPUT_THROUGHPUT(Unit.TOKENS_PER_SECOND),
  OUTPUT_THROUGHPUT(Unit.TOKENS_PER_SECOND),
  TOTAL_THROUGHPUT(Unit.TOKENS_PER_SECOND),
  ERRORS(Unit.COUNT),
  ERROR_PERCENT(Unit.PERCENT),
  PEAK_CONCURRENCY(Unit.COUNT),
  PREEMPTIONS(Unit.COUNT);

  private final String label = name().toLowerCase(Locale.ROOT);
  private final Unit unit;

  RunMetric(Unit unit) {
    this.unit = unit;
  }

  @Override
  public String getLabel() {
    return label;
  }

  @Override
  public Unit getUnit() {
    return unit;
  }
}
