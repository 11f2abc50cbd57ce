package dev.pacemark.analysis.check;

import static dev.pacemark.analysis.check.FixedLatencyExecutor.measure;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.analysis.check.Check.Status;
import dev.pacemark.model.metric.BoundParser;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricLimit;
import dev.pacemark.model.metric.Tolerance;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.model.result.ResultFlag;
import dev.pacemark.target.spi.PlanExecutionInfo;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BoundCheckerTest {
  private static Check check(CaseResult run, String bound) {
    return BoundChecker.check(run, BoundParser.parseLimit(bound));
  }

  @ParameterizedTest
  @CsvSource({
    "ttft.mean <= 100ms, 90, 100, MET",
    "ttft.mean < 100ms, 100, 100, MISSED",
    "ttft.mean <= 100ms, 110, 120, MISSED",
    "ttft.mean <= 100ms, 50, 110, INCONCLUSIVE",
    "ttft.mean <= 100ms, 90, 500, INCONCLUSIVE",
    "ttft.max <= 100ms, 50, 110, MISSED"
  })
  void statusDependsOnEveryRepetition(
      String bound, double firstMs, double secondMs, Status expected) {
    assertThat(check(measure(firstMs, secondMs), bound).status()).isEqualTo(expected);
  }

  @Test
  void mixedResultListsRepetitionValues() {
    Check check = check(measure(50, 110, 60), "ttft.mean <= 100ms");

    assertThat(check.deviation()).isEqualTo("met in 2 of 3 repetitions");
    assertThat(check.detail()).isEqualTo("n=30, by repetition 50 ms / 110 ms / 60 ms");
  }

  @Test
  void relativeLimitComparesRepetitionsPairwise() {
    MetricLimit limit =
        new Tolerance(LatencyKind.TTFT.getMeanKey(), 10)
            .toOneSidedLimit("control", measure(100, 200));

    assertThat(BoundChecker.check(measure(105, 210), limit).status()).isEqualTo(Status.MET);
    assertThat(BoundChecker.check(measure(210, 105), limit).status())
        .isEqualTo(Status.INCONCLUSIVE);
  }

  @Test
  void undefinedMetricIsMissed() {
    Check check = check(measure(50), "tpot.mean <= 100ms");

    assertThat(check.status()).isEqualTo(Status.MISSED);
    assertThat(check.value()).isEqualTo("undefined");
    assertThat(check.detail()).isEqualTo("it requires more than one output token");
  }

  @Test
  void bufferingMakesOnlyStreamingMetricsInconclusive() {
    CaseResult run = measure(0, PlanExecutionInfo.EMPTY.withFlag(ResultFlag.BUFFERED), 50);

    assertThat(check(run, "ttft.mean <= 100ms").status()).isEqualTo(Status.INCONCLUSIVE);
    assertThat(check(run, "e2e.mean <= 100ms").status()).isEqualTo(Status.MET);
  }

  @Test
  void failedRequestsAreMissedWithoutErrorLimit() {
    CaseResult run = measure(2, PlanExecutionInfo.EMPTY, 50);

    Check check = BoundChecker.checkUnexpectedFailures(run, List.of()).orElseThrow();

    assertThat(check.status()).isEqualTo(Status.MISSED);
    assertThat(check.detail()).isEqualTo("2 rejected (HTTP 429)");
  }

  @Test
  void onlyUpperLimitOnErrorsAllowsFailedRequests() {
    CaseResult run = measure(2, PlanExecutionInfo.EMPTY, 50);

    assertThat(BoundChecker.checkUnexpectedFailures(run, List.of(check(run, "errors <= 2"))))
        .isEmpty();
    assertThat(BoundChecker.checkUnexpectedFailures(run, List.of(check(run, "errors >= 1"))))
        .isPresent();
  }
}
