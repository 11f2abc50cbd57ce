package dev.pacemark.common.error;

/** The server rejected the API key, or requires one. A retry cannot succeed. */
public final class AuthenticationException extends InvalidRunException {
  public AuthenticationException(String message) {
    super(message);
  }
}
