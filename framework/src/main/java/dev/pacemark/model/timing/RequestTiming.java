package dev.pacemark.model.timing;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.pacemark.model.metric.LatencyKind;
import org.jspecify.annotations.Nullable;

/**
 * The timing and outcome of one request. Times are relative to the start of measurement.
 *
 * @param firstTokenMs NaN if no token was received
 * @param firstAnswerMs the time of the first non-reasoning token; NaN if there was none
 * @param maxItlMs the longest interval between token events; NaN with fewer than two
 * @param cachedTokens the prompt tokens served from the prefix cache, or {@link #UNREPORTED}
 * @param preemptions the number of times that the server preempted it, or {@link #UNREPORTED}
 */
public record RequestTiming(
    @JsonProperty("stream") int streamIndex,
    @JsonProperty("index") int index,
    @JsonProperty("due_ms") double dueMs,
    @JsonProperty("sent_ms") double sentMs,
    @JsonProperty("first_token_ms") double firstTokenMs,
    @JsonProperty("first_answer_ms") double firstAnswerMs,
    @JsonProperty("end_ms") double endMs,
    @JsonProperty("max_gap_ms") double maxItlMs,
    @JsonProperty("input_tokens") int inputTokens,
    @JsonProperty("output_tokens") int outputTokens,
    @JsonProperty("cached_tokens") int cachedTokens,
    @JsonProperty("preemptions") int preemptions,
    @JsonProperty("failure") RequestTiming.@Nullable Failure failure) {

  /** Marks a count that the server did not report, as distinct from zero. */
  public static final int UNREPORTED = -1;

  /** Why a request failed. Failures are counted by {@code kind}, a word such as "rejected". */
  public record Failure(
      @JsonProperty("kind") String kind, @JsonProperty("message") String message) {}

  public RequestTiming withFailure(Failure newFailure) {
    return new RequestTiming(
        streamIndex,
        index,
        dueMs,
        sentMs,
        firstTokenMs,
        firstAnswerMs,
        endMs,
        maxItlMs,
        inputTokens,
        outputTokens,
        cachedTokens,
        preemptions,
        newFailure);
  }

  /** Returns this request's {@code latency}; NaN if it is undefined or the request failed. */
  public double getLatencyMs(LatencyKind latency) {
    if (failure != null) {
      return Double.NaN;
    }
    return switch (latency) {
      case TTFT -> firstTokenMs - sentMs;
      case TTFA -> firstAnswerMs - sentMs;
      case TPOT -> outputTokens > 1 ? (endMs - firstTokenMs) / (outputTokens - 1) : Double.NaN;
      case E2E -> endMs - sentMs;
      case WAIT -> sentMs - dueMs;
      case RESPONSE -> endMs - dueMs;
      case ITL -> Double.NaN;
    };
  }
}
