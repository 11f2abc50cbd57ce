package dev.pacemark.model.result;

import static java.util.Objects.requireNonNull;

import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.CaseTable;
import java.util.Map;
import java.util.Optional;

/** A case table with the recorded result of each case. */
public record RecordedCaseTable(CaseTable table, Map<String, CaseResult> resultsById) {

  public CaseResult getResult(CaseSpec spec) {
    return requireNonNull(resultsById.get(spec.id()));
  }

  /** Returns why {@code spec} has no usable repetition, if so. */
  public Optional<String> findSkipReason(CaseSpec spec) {
    return getResult(spec).findSkipReason().filter(_ -> getResult(spec).repetitions().isEmpty());
  }

  /** Returns the cases that have a usable repetition. */
  public CaseTable getUsableCases() {
    return new CaseTable(
        table.getCases().stream().filter(spec -> findSkipReason(spec).isEmpty()).toList());
  }
}
