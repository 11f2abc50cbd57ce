package dev.pacemark.analysis.regression;

import dev.pacemark.model.metric.MetricColumn;
import dev.pacemark.model.result.CaseResult;
import java.util.List;

/** The values of one metric of one case over successive runs. */
public record MetricHistory(CaseResult latest, MetricColumn column, List<RunValue> points) {
  /** The value in one run; {@code runNumber} is its 1-based position in the history. */
  public record RunValue(int runNumber, String runId, double value) {}
}
