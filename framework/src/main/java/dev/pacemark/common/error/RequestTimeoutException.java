package dev.pacemark.common.error;

/** The run was aborted because a live request far exceeded its expected duration. */
public final class RequestTimeoutException extends RuntimeException {
  /**
   * The state of the request when it was cancelled. Times are relative to its send time.
   *
   * @param firstTokenMs NaN if no token was received
   */
  public record RequestProgress(
      int streamIndex, int promptTokens, int outputTokens, double firstTokenMs, double elapsedMs) {}

  private final RequestProgress progress;

  public RequestTimeoutException(String message, RequestProgress progress) {
    super(message);
    this.progress = progress;
  }

  public RequestProgress getProgress() {
    return progress;
  }
}
