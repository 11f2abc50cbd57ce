package dev.pacemark.storage.results;

import dev.pacemark.model.result.Verdict;
import dev.pacemark.model.telemetry.TimeWindow;
import java.time.Instant;

/** The time window, error type and verdict of an aborted repetition. */
public record AbortedRepetition(
    int repetition, TimeWindow window, String errorType, Verdict verdict) {
  public static AbortedRepetition endingNow(
      int repetition, Instant startTime, String errorType, Throwable cause) {
    return new AbortedRepetition(
        repetition, new TimeWindow(startTime, Instant.now()), errorType, Verdict.of(cause));
  }
}
