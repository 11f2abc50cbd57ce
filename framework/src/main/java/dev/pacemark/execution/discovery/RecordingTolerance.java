package dev.pacemark.execution.discovery;

import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.metric.Tolerance;
import java.util.Set;

/**
 * A tolerance relative to each case's recorded metrics.
 *
 * @param excludedIds the ids of the cases that it does not apply to
 */
public record RecordingTolerance(
    Tolerance tolerance, Set<String> excludedIds, String exclusionReason) {

  public boolean appliesTo(CaseSpec caseSpec) {
    return !excludedIds.contains(caseSpec.id())
        && caseSpec.load().supportsMetric(tolerance.metricKey());
  }
}
