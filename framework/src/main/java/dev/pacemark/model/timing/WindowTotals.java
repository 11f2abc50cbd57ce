package dev.pacemark.model.timing;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * The work completed within a timed run's window, regardless of when it was requested.
 *
 * @param requestCount the successful requests that ended in the window
 * @param inputTokens the prompt tokens of those requests
 * @param outputTokens all tokens received in the window
 * @param rampedUp whether any conversation ended before the window started
 */
public record WindowTotals(
    @JsonProperty("from_ms") double fromMs,
    @JsonProperty("until_ms") double untilMs,
    @JsonProperty("requests") long requestCount,
    @JsonProperty("input_tokens") long inputTokens,
    @JsonProperty("output_tokens") long outputTokens,
    @JsonProperty("ramped_up") boolean rampedUp) {}
