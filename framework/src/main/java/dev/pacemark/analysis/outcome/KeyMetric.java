package dev.pacemark.analysis.outcome;

import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.RunMetric;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.model.result.ResultFlag;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** A column of the short summary of a case, on the console and in JUnit's report entries. */
public record KeyMetric(String name, Function<CaseResult, Optional<String>> formatter) {
  public static final List<KeyMetric> ALL =
      List.of(
          new KeyMetric(
              "requests", run -> Optional.of(run.countCompleted() + "/" + run.countRequests())),
          of(LatencyKind.TTFT.getMeanKey()),
          of(LatencyKind.TTFT.getPercentileKey(99)),
          of(LatencyKind.TPOT.getMeanKey()),
          of(LatencyKind.ITL.getPercentileKey(100)),
          of(RunMetric.OUTPUT_THROUGHPUT),
          new KeyMetric(
              "flags",
              run -> Optional.of(ResultFlag.join(run.getFlags())).filter(text -> !text.isEmpty())));

  private static KeyMetric of(MetricKey key) {
    return new KeyMetric(
        key.getLabel(),
        run -> run.getValue(key).stream().mapToObj(key.getUnit()::format).findFirst());
  }

  /** Empty if the metric is undefined for {@code run}. */
  public Optional<String> format(CaseResult run) {
    return formatter.apply(run);
  }
}
