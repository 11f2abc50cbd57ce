package dev.pacemark.common.error;

/** The run was terminated externally, by a signal or by a cluster failure. */
public final class AbortedRunException extends InvalidRunException {
  public AbortedRunException(String message) {
    super(message);
  }
}
