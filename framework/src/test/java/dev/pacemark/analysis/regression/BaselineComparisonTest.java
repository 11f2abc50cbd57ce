package dev.pacemark.analysis.regression;

import static dev.pacemark.analysis.regression.CaseResultFixtures.TPOT;
import static dev.pacemark.analysis.regression.CaseResultFixtures.compare;
import static dev.pacemark.analysis.regression.CaseResultFixtures.createCase;
import static dev.pacemark.analysis.regression.CaseResultFixtures.createRepetition;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import dev.pacemark.common.csv.CsvRow;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.Tolerance;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.model.result.RepetitionResult;
import dev.pacemark.model.result.RunStatus;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BaselineComparisonTest {
  private static MetricChange compareSingleMetric(CaseResult baseline, CaseResult candidate) {
    List<MetricChange> changes = compare(List.of(baseline), List.of(candidate));
    assertThat(changes).hasSize(1);
    return changes.get(0);
  }

  @ParameterizedTest
  @CsvSource({"105, SAME", "105.1, WORSE", "95, SAME", "94.9, BETTER"})
  void singleRepetitionVerdictDependsOnlyOnTolerance(
      double tpotMs, MetricChange.ChangeVerdict verdict) {
    MetricChange change = compareSingleMetric(createCase("a", 100), createCase("a", tpotMs));

    assertThat(change.verdict()).isEqualTo(verdict);
    assertThat(change.getPercent()).isCloseTo(tpotMs - 100, within(1e-9));
    assertThat(change.interval()).isEmpty();
  }

  @Test
  void singleCaseUsesStudentTInterval() {
    double[] logOffsets = {-0.01, 0, 0.01};
    MetricChange change =
        compareSingleMetric(
            createCase(
                "a",
                Arrays.stream(logOffsets).map(logOffset -> 100 * Math.exp(logOffset)).toArray()),
            createCase(
                "a",
                Arrays.stream(logOffsets).map(logOffset -> 120 * Math.exp(logOffset)).toArray()));

    // 2.776 is the 97.5th percentile of Student's t with four degrees of freedom.
    double halfWidth = 2.776 * 0.01 * Math.sqrt(2.0 / 3);
    assertThat(change.verdict()).isEqualTo(MetricChange.ChangeVerdict.WORSE);
    assertThat(change.interval().orElseThrow().lowPercent())
        .isCloseTo(120 * Math.exp(-halfWidth) - 100, within(0.01));
  }

  @Test
  void changeWithinNoiseReportsRequiredRepetitionCount() {
    MetricChange change =
        compareSingleMetric(createCase("a", 92, 100, 108), createCase("a", 100, 108, 116));
    int requiredCount = change.interval().orElseThrow().repetitionsNeeded().orElseThrow();
    double[] baselineMs =
        IntStream.range(0, requiredCount).mapToDouble(i -> 92 + 8 * (i % 3)).toArray();

    assertThat(change.verdict()).isEqualTo(MetricChange.ChangeVerdict.INCONCLUSIVE);
    assertThat(change.note())
        .isEqualTo("about " + requiredCount + " repetitions per run are needed for a verdict");
    assertThat(requiredCount).isBetween(12, 20);
    assertThat(
            compareSingleMetric(
                    createCase("a", baselineMs),
                    createCase("a", Arrays.stream(baselineMs).map(ms -> ms + 8).toArray()))
                .verdict())
        .isEqualTo(MetricChange.ChangeVerdict.WORSE);
  }

  @Test
  void caseTooNoisyToExcludeRegressionIsInconclusive() {
    assertThat(
            compareSingleMetric(createCase("a", 70, 100, 130), createCase("a", 130, 72, 100))
                .verdict())
        .isEqualTo(MetricChange.ChangeVerdict.INCONCLUSIVE);
    assertThat(
            compareSingleMetric(createCase("a", 70, 100, 130), createCase("a", 70, 100, 130))
                .verdict())
        .as("the very same runs")
        .isEqualTo(MetricChange.ChangeVerdict.SAME);
  }

  @Test
  void significantChangeWithinToleranceIsNotRegression() {
    assertThat(
            compareSingleMetric(
                    createCase("a", 100, 100.1, 99.9), createCase("a", 104, 104.1, 103.9))
                .verdict())
        .isEqualTo(MetricChange.ChangeVerdict.SAME);
  }

  @Test
  void caseWithFewRepetitionsUsesPooledNoise() {
    List<CaseResult> otherCases =
        IntStream.range(0, 8).mapToObj(i -> createCase("other" + i, 99, 100, 101)).toList();
    CaseResult baseline = createCase("a", 99, 101);
    CaseResult candidate = createCase("a", 110);

    assertThat(compareSingleMetric(baseline, candidate).verdict())
        .isEqualTo(MetricChange.ChangeVerdict.INCONCLUSIVE);
    assertThat(
            compare(
                    Stream.concat(Stream.of(baseline), otherCases.stream()).toList(),
                    List.of(candidate))
                .get(0)
                .verdict())
        .isEqualTo(MetricChange.ChangeVerdict.WORSE);
  }

  @Test
  void repetitionsWithSameRequestsUsePairedComparison() {
    Function<double[], CaseResult> simulatedCaseFactory =
        values ->
            CaseResult.ofCompleted(
                "",
                createCase("a").spec(),
                Arrays.stream(values)
                    .mapToObj(ms ->
                        createRepetition(Map.of(TPOT, ms))
                            .withSource(
                                new RepetitionResult.Source("", "", true, false, "", CsvRow.EMPTY)))
                    .toList(),
                OptionalLong.of(1));

    assertThat(
            compareSingleMetric(
                    simulatedCaseFactory.apply(new double[] {70, 100, 130}),
                    simulatedCaseFactory.apply(new double[] {77, 110.1, 143}))
                .verdict())
        .isEqualTo(MetricChange.ChangeVerdict.WORSE);
  }

  @Test
  void partiallyAbortedCaseCanFailButNotPass() {
    RepetitionResult aborted =
        RepetitionResult.ofExcluded(
            createCase("a").spec(), RunStatus.ABORTED, "its status is ABORTED");

    assertThat(
            compareSingleMetric(
                    createCase("a", 100),
                    createCase("a", List.of(createRepetition(Map.of(TPOT, 100.0)), aborted)))
                .verdict())
        .isEqualTo(MetricChange.ChangeVerdict.MISSING);
    assertThat(
            compareSingleMetric(
                    createCase("a", 100),
                    createCase("a", List.of(createRepetition(Map.of(TPOT, 200.0)), aborted)))
                .verdict())
        .isEqualTo(MetricChange.ChangeVerdict.WORSE);
  }

  @Test
  void metricAbsentFromCandidateIsReportedMissing() {
    CaseResult candidate =
        createCase("a", List.of(createRepetition(Map.of(LatencyKind.TTFT.getMeanKey(), 5.0))));

    assertThat(compareSingleMetric(createCase("a", 100), candidate).verdict())
        .isEqualTo(MetricChange.ChangeVerdict.MISSING);
  }

  @Test
  void percentileWithTooFewSamplesGetsNote() {
    MetricKey ttftP99 = LatencyKind.TTFT.getPercentileKey(99);
    List<CaseResult> cases =
        List.of(createCase("a", List.of(createRepetition(Map.of(ttftP99, 5.0)))));

    assertThat(compare(cases, cases, new Tolerance(ttftP99, 10)).get(0).note())
        .isEqualTo("n=40, too few samples: p99 needs 299");
  }
}
