package dev.pacemark.execution.discovery;

import dev.pacemark.common.error.Problem;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.CaseTable;
import dev.pacemark.model.result.TestName;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The result of parsing one scenario: its specification or its problems.
 *
 * @param spec present only if {@code problems} is empty
 */
public record ScenarioParseResult(
    TestName name, Set<String> tags, Optional<ScenarioSpec> spec, List<Problem> problems) {

  /** Returns the cases; empty if the scenario is invalid or has no table. */
  public List<CaseSpec> getCases() {
    return spec.flatMap(ScenarioSpec::table).map(CaseTable::getCases).orElse(List.of());
  }
}
