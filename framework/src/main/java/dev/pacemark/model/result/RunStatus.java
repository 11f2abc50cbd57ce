package dev.pacemark.model.result;

/** How a repetition ended. The first four names are the values of the {@code status} column. */
public enum RunStatus {
  COMPLETED,
  /** Requests failed. */
  FAILED,
  /** The timings do not represent the server. */
  INVALID,
  ABORTED,
  /** A recorded row completed, but has no metric value. */
  NO_METRICS,
  NOT_RUN
}
