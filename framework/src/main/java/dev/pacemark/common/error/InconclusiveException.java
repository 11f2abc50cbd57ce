package dev.pacemark.common.error;

/** The measurements are valid, but insufficient to decide whether a bound is met. */
public final class InconclusiveException extends RuntimeException {
  public InconclusiveException(String message) {
    super(message);
  }
}
