package dev.pacemark.analysis.regression;

import static java.util.stream.Collectors.joining;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricColumn;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.RunMetric;
import dev.pacemark.model.metric.Tolerance;
import dev.pacemark.model.result.CaseResult;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The default regression tolerances, and validation of their overrides. */
public final class TolerancePolicy {
  /** TTFT has more run-to-run noise than the other metrics. */
  public static final List<Tolerance> DEFAULTS =
      List.of(
          new Tolerance(LatencyKind.TTFT.getMeanKey(), 10),
          new Tolerance(LatencyKind.TPOT.getMeanKey(), 5),
          new Tolerance(LatencyKind.E2E.getMeanKey(), 5),
          new Tolerance(RunMetric.OUTPUT_THROUGHPUT, 5));

  private TolerancePolicy() {}

  /** Each of {@code overrides} replaces the default for its metric. */
  static List<Tolerance> mergeWithDefaults(List<Tolerance> overrides) {
    Map<MetricKey, Tolerance> byMetric = new LinkedHashMap<>();
    DEFAULTS.forEach(tolerance -> byMetric.put(tolerance.metricKey(), tolerance));
    overrides.forEach(tolerance -> byMetric.put(tolerance.metricKey(), tolerance));
    return List.copyOf(byMetric.values());
  }

  /** Adds a problem for each override whose metric {@code baseline} does not contain. */
  public static void validate(
      List<Tolerance> overrides,
      List<CaseResult> baseline,
      String location,
      ProblemCollector problems) {
    for (Tolerance tolerance : overrides) {
      MetricKey metric = tolerance.metricKey();
      if (problems.tryGet(location, () -> getColumn(metric)).isPresent()
          && baseline.stream().allMatch(result -> result.getValue(metric).isEmpty())) {
        problems.add(location, tolerance.formatUnrecordedError());
      }
    }
  }

  /** A baseline is a summary file, so only metrics with a summary column can be compared. */
  public static MetricColumn getColumn(MetricKey metric) {
    for (MetricColumn column : MetricColumn.ALL) {
      if (column.metricKey().equals(metric)) {
        return column;
      }
    }
    String labels =
        MetricColumn.ALL.stream()
            .map(column -> column.metricKey().getLabel())
            .collect(joining(", "));
    throw new BadInputException(
        "a summary has no column for %s, so it cannot be compared; use one of %s"
            .formatted(metric.getLabel(), labels));
  }
}
