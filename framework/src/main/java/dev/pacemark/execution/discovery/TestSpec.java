package dev.pacemark.execution.discovery;

import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.result.TestName;
import java.util.Optional;

/**
 * One test: a case of a table, a scenario with no table, or an invalid scenario.
 *
 * @param caseSpec present for a case of a table
 */
public record TestSpec(ScenarioParseResult scenario, Optional<CaseSpec> caseSpec) {
  public TestName getName() {
    return scenario.name().withCase(caseSpec.map(CaseSpec::id).orElse(""));
  }

  public boolean isInvalid() {
    return scenario.spec().isEmpty();
  }

  /** Whether the test is gated by a baseline that lacks its case. */
  public boolean isMissingFromBaseline() {
    return scenario
        .spec()
        .flatMap(spec -> spec.targetContext().baseline())
        .filter(DeploymentBaseline::gatesAllCases)
        .flatMap(baseline -> caseSpec.filter(spec -> baseline.findColdCase("", spec).isEmpty()))
        .isPresent();
  }
}
