package dev.pacemark.analysis.sweep;

import static dev.pacemark.model.metric.ComparisonOperator.ABOVE;
import static dev.pacemark.model.metric.ComparisonOperator.AT_LEAST;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.groupingBy;

import dev.pacemark.analysis.sweep.SweepCellResult.CellMetrics;
import dev.pacemark.common.csv.CsvColumn;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The trade-off between output tokens/s per user and per GPU across a sweep's cells. */
public record ParetoFront(List<ParetoPoint> points) {
  private static final List<CsvColumn<ParetoPoint>> COLUMNS =
      List.of(
          CsvColumn.of("mode", ParetoPoint::mode),
          CsvColumn.of("lengths", ParetoPoint::lengths),
          CsvColumn.of("cell", ParetoPoint::cell),
          CsvColumn.ofDecimal("tokens/s per user", ParetoPoint::perUser),
          CsvColumn.ofDecimal("output tokens/s per GPU", ParetoPoint::perGpu),
          CsvColumn.of("on the front", point -> point.onFront ? "yes" : ""),
          CsvColumn.of("best", point -> point.best ? "yes" : ""));

  /**
   * One cell, compared with the cells of the same mode and lengths.
   *
   * @param lengths empty if each cell has one case
   * @param onFront whether no other point dominates it
   * @param best whether its rank is 1
   */
  public record ParetoPoint(
      String mode,
      String lengths,
      String cell,
      double perUser,
      double perGpu,
      boolean onFront,
      boolean best) {

    private static ParetoPoint of(SweepCellResult result, boolean best) {
      CellMetrics metrics = result.metrics().orElseThrow();
      String lengths =
          result.caseName().isEmpty()
              ? ""
              : metrics.inputTokens() + " to " + metrics.outputTokens() + " tokens";
      double perUser = 1000 / metrics.meanTpotMs();
      return new ParetoPoint(
          result.mode(), lengths, result.id(), perUser, metrics.outputPerGpu(), false, best);
    }

    public String getGroup() {
      return mode + (lengths.isEmpty() ? "" : ", " + lengths);
    }

    private boolean dominates(ParetoPoint other) {
      return AT_LEAST.test(perUser, other.perUser)
          && AT_LEAST.test(perGpu, other.perGpu)
          && (ABOVE.test(perUser, other.perUser) || ABOVE.test(perGpu, other.perGpu));
    }

    private ParetoPoint markFront(List<ParetoPoint> group) {
      boolean nonDominated = group.stream().noneMatch(other -> other.dominates(this));
      return new ParetoPoint(mode, lengths, cell, perUser, perGpu, nonDominated, best);
    }
  }

  /** Omits cells that are invalid or have no TPOT. */
  public static ParetoFront of(SweepRanking ranking) {
    List<ParetoPoint> points =
        ranking.getResults().stream()
            .filter(result -> result.isValid() && result.getMetric(CellMetrics::meanTpotMs) > 0)
            .map(result -> ParetoPoint.of(result, ranking.isRankedFirst(result)))
            .toList();
    Map<String, List<ParetoPoint>> groups =
        points.stream().collect(groupingBy(ParetoPoint::getGroup));
    return new ParetoFront(
        points.stream()
            .map(point -> point.markFront(groups.getOrDefault(point.getGroup(), List.of())))
            .sorted(
                comparing(ParetoPoint::onFront)
                    .reversed()
                    .thenComparingDouble(ParetoPoint::perUser))
            .toList());
  }

  /** Empty if {@code result} is omitted from the points. */
  public Optional<ParetoPoint> findPoint(SweepCellResult result) {
    return points.stream()
        .filter(point -> point.cell.equals(result.id()) && point.mode.equals(result.mode()))
        .findFirst();
  }

  public String toCsv() {
    return CsvColumn.formatTable(COLUMNS, points);
  }
}
