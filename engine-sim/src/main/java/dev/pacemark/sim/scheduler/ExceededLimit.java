package dev.pacemark.sim.scheduler;

import java.util.Optional;

/** A request's {@code requirement} that exceeds the value of a flag, even on an idle server. */
public record ExceededLimit(String requirement, String flag, long value, boolean onPrefillServer) {
  static Optional<ExceededLimit> of(String requirement, String flag, long value) {
    return Optional.of(new ExceededLimit(requirement, flag, value, false));
  }

  public String format(int promptTokens, int outputTokens) {
    return (onPrefillServer ? "on the prefill server, " : "")
        + "a request with %s input and %s output tokens needs %s, but %s is %s"
            .formatted(promptTokens, onPrefillServer ? 1 : outputTokens, requirement, flag, value);
  }
}
