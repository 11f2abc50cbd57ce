package dev.pacemark.common.error;

import java.util.List;
import java.util.StringJoiner;

/** A scenario, file or option is invalid. The message lists every detected problem. */
public final class BadInputException extends IllegalArgumentException {
  private static final int MAX_LISTED_PROBLEMS = 50;

  private final List<Problem> problems;

  public BadInputException(List<Problem> problems) {
    super(formatMessage(problems));
    this.problems = List.copyOf(problems);
  }

  public BadInputException(ErrorCode code, String location, String message) {
    this(List.of(new Problem(code, location, message)));
  }

  public BadInputException(String location, String message) {
    this(ErrorCode.INVALID_INPUT, location, message);
  }

  /** Creates an error with no location; {@link ProblemCollector#tryGet} supplies one. */
  public BadInputException(String message) {
    this("", message);
  }

  public List<Problem> getProblems() {
    return problems;
  }

  /** Returns the code of the first problem. */
  public ErrorCode getCode() {
    return problems.getFirst().code();
  }

  private static String formatMessage(List<Problem> problems) {
    if (problems.size() == 1) {
      return problems.getFirst().toString();
    }
    StringJoiner lines = new StringJoiner("\n  ").add(problems.size() + " problems:");
    problems.stream().limit(MAX_LISTED_PROBLEMS).map(Problem::toString).forEach(lines::add);
    int omittedCount = problems.size() - MAX_LISTED_PROBLEMS;
    return (omittedCount > 0 ? lines.add("and " + omittedCount + " more") : lines).toString();
  }
}
