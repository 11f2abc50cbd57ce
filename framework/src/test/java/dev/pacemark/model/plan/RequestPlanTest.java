package dev.pacemark.model.plan;

import static java.time.Duration.ofSeconds;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.offset;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.pacemark.workload.Workload;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RequestPlanTest {

  private static List<Request> generateRequests(Workload workload, long seed, int repetition) {
    List<Request> requests = new ArrayList<>();
    RequestPlan.of(workload.toTraffic(), seed, repetition)
        .streams()
        .get(0)
        .requests()
        .forEach(requests::add);
    return requests;
  }

  @ParameterizedTest
  @ValueSource(doubles = {0.25, 1, 4, Double.POSITIVE_INFINITY})
  void interArrivalTimesMatchRateAndBurstiness(double burstiness) {
    List<Request> requests =
        generateRequests(
            Workload.tokens(1, 1).rate(20).burstiness(burstiness).requests(50_000), 1, 1);
    double[] intervalsMs =
        IntStream.range(1, requests.size())
            .mapToDouble(i -> requests.get(i).arrivalMs() - requests.get(i - 1).arrivalMs())
            .toArray();

    assertThat(requests.get(0).arrivalMs()).isZero();
    assertThat(DoubleStream.of(intervalsMs).average().orElseThrow())
        .isCloseTo(50, withinPercentage(3));
    assertThat(
            Math.sqrt(
                    DoubleStream.of(intervalsMs)
                        .map(intervalMs -> (intervalMs - 50) * (intervalMs - 50))
                        .average()
                        .orElseThrow())
                / 50)
        .isCloseTo(Math.sqrt(1 / burstiness), offset(0.05));
  }

  @Test
  void lengthsAreUniformAndShuffled() {
    List<Integer> lengths =
        generateRequests(Workload.tokens(14, 1).inputMin(5).requests(10_000), 1, 1).stream()
            .map(request -> request.prompt().tokenCount())
            .toList();

    assertThat(lengths.stream().collect(groupingBy(length -> length, Collectors.counting())))
        .containsOnlyKeys(5, 6, 7, 8, 9, 10, 11, 12, 13, 14)
        .allSatisfy((_, count) -> assertThat(count).isBetween(990L, 1010L));
    assertThat(
            IntStream.range(1, lengths.size())
                .filter(i -> lengths.get(i).equals(lengths.get(i - 1)))
                .count())
        .isBetween(850L, 1150L);
  }

  /** Stored baselines depend on these values: changing them changes every seeded workload. */
  @Test
  void seedGeneratesSameRequestsAcrossReleases() {
    Workload workload = Workload.tokens(1000, 100).inputMin(1).outputMin(1).rate(2).requests(3);

    assertThat(generateRequests(workload, 1, 1))
        .extracting(request ->
            request.prompt().tokenCount()
                + " "
                + request.outputTokens()
                + " "
                + request.arrivalMs())
        .containsExactly("793 86 0.0", "456 25 565.4370344679661", "72 57 1019.3089620423942");
    assertThat(generateRequests(workload, 1, 2))
        .isNotEqualTo(generateRequests(workload, 1, 1))
        .isNotEqualTo(generateRequests(workload, 2, 1));
  }

  @Test
  void warmupAndInjectionKeepMainStreamAndUseDistinctPrompts() {
    Workload baseWorkload = Workload.tokens(100, 10).inputMin(1).concurrency(2).requests(5);
    Workload extendedWorkload = baseWorkload.warmup(3).inject("other", baseWorkload, ofSeconds(40));
    RequestPlan plan = RequestPlan.of(extendedWorkload.toTraffic(), 1, 1);
    List<Request> allRequests = new ArrayList<>();
    Stream.concat(plan.warmup().stream(), plan.streams().stream())
        .forEach(stream -> stream.requests().forEach(allRequests::add));

    assertThat(generateRequests(extendedWorkload, 1, 1))
        .isEqualTo(generateRequests(baseWorkload, 1, 1));
    assertThat(allRequests)
        .extracting(request -> request.prompt().seed())
        .hasSize(13)
        .doesNotHaveDuplicates();
    assertThat(plan.streams().get(1).requests())
        .isNotEmpty()
        .allMatch(request -> request.arrivalMs() == 40_000);
  }

  @Test
  void closedLoopRequestIsDueWhenSlotIsReleased() {
    RequestPacer pacer =
        new RequestPacer(
            RequestPlan.of(Workload.tokens(1, 1).concurrency(2).requests(3).toTraffic(), 1, 1)
                .streams());
    Request firstRequest = pacer.takeNext().request();
    pacer.takeNext();

    assertThat(pacer.getNextSendMs()).isInfinite();
    pacer.onFinished(firstRequest, 70);
    assertThat(pacer.takeNext())
        .extracting(RequestPacer.Dispatch::dueMs, RequestPacer.Dispatch::sendMs)
        .containsExactly(70.0, 70.0);
  }

  @Test
  void openLoopKeepsDueTimesUnderConcurrencyLimit() {
    RequestPacer pacer =
        new RequestPacer(
            RequestPlan.of(
                    Workload.tokens(1, 1)
                        .rate(10)
                        .burstiness(Double.POSITIVE_INFINITY)
                        .concurrency(1)
                        .requests(3)
                        .toTraffic(),
                    1,
                    1)
                .streams());
    pacer.onFinished(pacer.takeNext().request(), 150);
    RequestPacer.Dispatch delayedDispatch = pacer.takeNext();
    pacer.onFinished(delayedDispatch.request(), 160);

    assertThat(delayedDispatch)
        .extracting(RequestPacer.Dispatch::dueMs, RequestPacer.Dispatch::sendMs)
        .containsExactly(100.0, 150.0);
    assertThat(pacer.getNextSendMs()).isEqualTo(200);
  }
}
