package dev.pacemark.model.result;

import static java.util.stream.Collectors.joining;

import dev.pacemark.common.error.InconclusiveException;
import dev.pacemark.common.error.InvalidRunException;
import dev.pacemark.common.error.RequestTimeoutException;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.Collections;
import java.util.Locale;

/** The result of a test. Of several verdicts, the first declared determines the exit code. */
public enum Verdict {
  BAD_INPUT(2),
  INVALID(3),
  MISSED(1),
  INCONCLUSIVE(4),
  PASSED(0);

  private final int exitCode;

  Verdict(int exitCode) {
    this.exitCode = exitCode;
  }

  public int getExitCode() {
    return exitCode;
  }

  public String getLabel() {
    return name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }

  /** Maps {@code thrown} to a verdict. An unexpected exception indicates a faulty scenario. */
  public static Verdict of(Throwable thrown) {
    return switch (thrown) {
      case AssertionError _, RequestTimeoutException _ -> MISSED;
      case InconclusiveException _ -> INCONCLUSIVE;
      case InvalidRunException _, UncheckedIOException _, VirtualMachineError _ -> INVALID;
      default -> BAD_INPUT;
    };
  }

  /** Such as {@code 1 missed, 8 passed}. */
  public static String formatCounts(Collection<Verdict> verdicts) {
    return verdicts.stream()
        .distinct()
        .sorted()
        .map(verdict -> Collections.frequency(verdicts, verdict) + " " + verdict.getLabel())
        .collect(joining(", "));
  }

  public static Verdict worstOf(Collection<Verdict> verdicts) {
    return verdicts.isEmpty() ? PASSED : Collections.min(verdicts);
  }
}
