package dev.pacemark.analysis.sweep;

import dev.pacemark.common.csv.CsvColumn;
import dev.pacemark.target.spi.OperatorCost;
import dev.pacemark.target.spi.SimulatedTarget;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** Accumulates the call count and time of each operator, by random forest or timing curve. */
public final class OperatorUsageCounter implements Consumer<SimulatedTarget.StepGroup> {
  public static final String FILE_NAME = "usage.csv";

  public static final List<CsvColumn<UsageRow>> COLUMNS =
      List.of(
          CsvColumn.of("case_id", row -> row.result.id()),
          CsvColumn.of("mode", row -> row.result.mode()),
          CsvColumn.of("operator", row -> row.key.operator),
          CsvColumn.of("source", row -> row.key.source),
          CsvColumn.of("calls", row -> row.counter.calls),
          CsvColumn.of("calls_outside_data", row -> row.counter.extrapolatedCalls),
          CsvColumn.ofDecimal("time_ms", row -> row.counter.timeMs),
          CsvColumn.ofDecimal("time_pct", UsageRow::timePercent));

  /** The usage of one operator and source by one case. */
  public record UsageRow(
      SweepCellResult result, UsageKey key, UsageCounter counter, double timePercent) {}

  /** The usage summed over all operators; {@code extrapolatedPercent} is a share of step time. */
  public record UsageTotals(long curveCalls, long extrapolatedCalls, double extrapolatedPercent) {}

  record UsageKey(String operator, String source) {}

  static final class UsageCounter {
    private long calls;
    private long extrapolatedCalls;
    private double timeMs;
  }

  private final Map<UsageKey, UsageCounter> counters = new LinkedHashMap<>();
  private long curveCalls;
  private long extrapolatedCalls;
  private double totalMs;
  private double extrapolatedMs;

  @Override
  public void accept(SimulatedTarget.StepGroup steps) {
    for (OperatorCost cost : steps.operatorCosts()) {
      var key = new UsageKey(cost.operator(), cost.source());
      UsageCounter counter = counters.computeIfAbsent(key, _ -> new UsageCounter());
      long calls = (long) cost.callCount() * steps.count();
      double timeMs = cost.timeMs() * steps.count();
      counter.calls += calls;
      counter.timeMs += timeMs;
      totalMs += timeMs;
      curveCalls += cost.fromCurve() ? calls : 0;
      if (cost.extrapolated()) {
        counter.extrapolatedCalls += calls;
        extrapolatedCalls += calls;
        extrapolatedMs += timeMs;
      }
    }
  }

  /** Returns the rows of {@code usage.csv} for {@code result}, in descending order of time. */
  public List<UsageRow> toRows(SweepCellResult result) {
    List<UsageRow> rows = new ArrayList<>();
    counters.forEach((key, counter) ->
        rows.add(new UsageRow(result, key, counter, 100 * counter.timeMs / totalMs)));
    rows.sort(Comparator.comparingDouble(row -> -row.counter.timeMs));
    return rows;
  }

  /** Empty if the step-time model has no operators. */
  Optional<UsageTotals> computeTotals() {

    var totals = new UsageTotals(curveCalls, extrapolatedCalls, 100 * extrapolatedMs / totalMs);
    return counters.isEmpty() ? Optional.empty() : Optional.of(totals);
  }
}
