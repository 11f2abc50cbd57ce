package dev.pacemark.model.telemetry;

import dev.pacemark.model.metric.Unit;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.apache.commons.lang3.ObjectUtils;

/** From a case's first measured send to the end of its last request, by the client's clock. */
public record TimeWindow(Instant start, Instant end) {

  /** Returns the shortest window that contains this one and {@code other}. */
  public TimeWindow merge(TimeWindow other) {
    return new TimeWindow(ObjectUtils.min(start, other.start), ObjectUtils.max(end, other.end));
  }

  @Override
  public String toString() {
    return start.truncatedTo(ChronoUnit.SECONDS) + " to " + end.truncatedTo(ChronoUnit.SECONDS);
  }

  public double getDurationSeconds() {
    return Unit.toMillis(Duration.between(start, end)) / 1000;
  }
}
