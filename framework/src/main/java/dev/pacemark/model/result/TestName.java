package dev.pacemark.model.result;

import com.fasterxml.jackson.annotation.JsonProperty;

/**
 * Identifies a test by value, so that its name is stable when other tests are added.
 *
 * @param suite the class's simple name, or the table's file name
 * @param scenario the method's name; empty for a standalone table
 * @param caseId empty for a scenario that is a single test
 */
public record TestName(
    @JsonProperty("suite") String suite,
    @JsonProperty("scenario") String scenario,
    @JsonProperty("caseId") String caseId) {

  /** Such as {@code QuickMapScenarios#decode[1k_to_1k_c64]}. */
  public String toSelector() {
    return suite
        + (scenario.isEmpty() ? "" : "#" + scenario)
        + (caseId.isEmpty() ? "" : "[" + caseId + "]");
  }

  /** Such as {@code decode 1k_to_1k_c64}. */
  public String getTitle() {
    String title = (scenario + " " + caseId).strip();
    return title.isEmpty() ? suite : title;
  }

  public TestName withCase(String id) {
    return new TestName(suite, scenario, id);
  }
}
