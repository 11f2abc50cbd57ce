package dev.pacemark.metric;

import static org.apiguardian.api.API.Status.INTERNAL;

import dev.pacemark.model.metric.BoundParser;
import dev.pacemark.model.metric.MetricLimit;
import org.apiguardian.api.API;
import org.jspecify.annotations.Nullable;

/**
 * A requirement on one metric. It has value semantics, so these two bounds are equal:
 *
 * <pre>{@code
 * TTFT.p95().atMost(ofSeconds(10))
 * Bound.parse("ttft.p95 <= 10s")
 * }</pre>
 *
 * <p>An undefined metric value meets no bound.
 */
@SuppressWarnings("InvalidBlockTag") // Error Prone does not know @hidden
public final class Bound {
  private final MetricLimit limit;

  Bound(MetricLimit limit) {
    this.limit = limit;
  }

  /**
   * Parses a metric name, one of {@code <= < >= >}, and a value with its unit.
   *
   * @throws IllegalArgumentException with the reason, if {@code text} is not a valid bound
   */
  public static Bound parse(String text) {
    return new Bound(BoundParser.parseLimit(text));
  }

  /**
   * Internal API.
   *
   * @hidden
   */
  @API(status = INTERNAL)
  public MetricLimit getLimit() {
    return limit;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Bound bound && limit.equals(bound.limit);
  }

  @Override
  public int hashCode() {
    return limit.hashCode();
  }

  @Override
  public String toString() {
    return limit.toString();
  }
}
