package dev.pacemark.execution.session;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.Problem;
import dev.pacemark.model.result.Verdict;
import java.util.List;

/**
 * The result of a session, which decides the exit code.
 *
 * @param verdicts of the tests that were not skipped
 * @param problems the input errors that the tests found, without duplicates
 */
public record SessionResult(List<Verdict> verdicts, List<Problem> problems) {
  /** Throws the input errors, if any, which take precedence over all verdicts. */
  public int getExitCode() {
    if (!problems.isEmpty()) {
      throw new BadInputException(problems);
    }
    return Verdict.worstOf(verdicts).getExitCode();
  }
}
