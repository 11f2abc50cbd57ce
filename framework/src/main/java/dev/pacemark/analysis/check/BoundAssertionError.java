package dev.pacemark.analysis.check;

import org.jspecify.annotations.Nullable;
import org.opentest4j.MultipleFailuresError;

/** Reports missed bounds whose checks a {@link CheckCollector} already holds. */
public final class BoundAssertionError extends AssertionError {
  private static final long serialVersionUID = 1L;

  private BoundAssertionError(String message) {
    super(message);
  }

  /**
   * Throws if any of {@code checks} was missed.
   *
   * @param description the assertion's description; may be empty
   * @param customMessage thrown as a plain {@code AssertionError}, so that it is reported too
   */
  public static void throwIfMissed(
      CheckGroup checks, String description, @Nullable String customMessage) {
    if (checks.hasStatus(Check.Status.MISSED)) {
      String prefix = description.isEmpty() ? "" : "[" + description + "] ";
      throw customMessage == null || customMessage.isEmpty()
          ? new BoundAssertionError(prefix + checks.formatMessage())
          : new AssertionError(prefix + customMessage);
    }
  }

  /** Whether {@code thrown} only repeats collected checks, directly or through an assertAll. */
  public static boolean repeatsChecks(Throwable thrown) {
    return thrown instanceof BoundAssertionError
        || (thrown instanceof MultipleFailuresError group
            && group.getFailures().stream().allMatch(BoundAssertionError::repeatsChecks));
  }
}
