package dev.pacemark.analysis.regression;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DriftDetectorTest {
  private final Random random = new Random(1);

  private MetricHistory generateHistory(int runCount, double noise, IntToDoubleFunction meanByRun) {
    return new MetricHistory(
        CaseResultFixtures.createCase("a", 1),
        TolerancePolicy.getColumn(CaseResultFixtures.TPOT),
        IntStream.rangeClosed(1, runCount)
            .mapToObj(run ->
                new MetricHistory.RunValue(
                    run,
                    "night" + run,
                    meanByRun.applyAsDouble(run) * (1 + noise * random.nextGaussian())))
            .toList());
  }

  private List<Integer> findChangePoints(
      int runCount, double noise, IntToDoubleFunction meanByRun) {
    return DriftDetector.detect(List.of(generateHistory(runCount, noise, meanByRun))).stream()
        .map(drift -> drift.firstRun().runNumber())
        .toList();
  }

  @Test
  void reportsFirstRunAfterEachLevelShift() {
    assertThat(findChangePoints(10, 0, run -> run < 6 ? 100 : 103)).containsExactly(6);
    assertThat(findChangePoints(20, 0.003, run -> run < 7 ? 100 : run < 14 ? 103 : 106))
        .containsExactly(7, 14);
  }

  @Test
  void singleOutlierNeitherCausesNorMasksDrift() {
    assertThat(findChangePoints(14, 0.003, run -> run == 9 ? 150 : 100)).isEmpty();
    assertThat(findChangePoints(14, 0.003, run -> run == 14 ? 150 : 100)).isEmpty();
    assertThat(findChangePoints(14, 0.003, run -> run == 3 ? 150 : run < 9 ? 100 : 103))
        .containsExactly(9);
    assertThat(findChangePoints(8, 0.003, run -> run == 8 ? 200 : run < 4 ? 100 : 103))
        .containsExactly(4);
  }

  @Test
  void shortOrRevertedShiftIsIgnored() {
    assertThat(findChangePoints(12, 0.003, run -> run < 11 ? 100 : 110)).isEmpty();
    assertThat(findChangePoints(16, 0.003, run -> run >= 7 && run < 11 ? 104 : 100)).isEmpty();
  }

  @Test
  void detectsGradualDrift() {
    assertThat(findChangePoints(14, 0.002, run -> 100 + 0.7 * run)).isNotEmpty();
  }

  @Test
  void falsePositiveRateIsLowAndDetectionRateIsHigh() {
    int trialCount = 200;
    int falsePositiveCount = 0;
    int detectedCount = 0;
    for (int i = 0; i < trialCount; i++) {
      List<MetricHistory> caseHistories = new ArrayList<>();
      IntStream.range(0, 12).forEach(_ -> caseHistories.add(generateHistory(20, 0.01, _ -> 100)));
      falsePositiveCount += DriftDetector.detect(caseHistories).isEmpty() ? 0 : 1;
      caseHistories.set(0, generateHistory(20, 0.01, run -> run < 11 ? 100 : 103));
      detectedCount +=
          DriftDetector.detect(caseHistories).stream()
                  .anyMatch(drift ->
                      drift.series().equals(caseHistories.get(0))
                          && Math.abs(drift.firstRun().runNumber() - 11) <= 1)
              ? 1
              : 0;
    }
    System.out.printf(
        "of %d histories, %d alarmed and %d found the shift%n",
        trialCount, falsePositiveCount, detectedCount);

    assertThat(falsePositiveCount).isLessThanOrEqualTo(trialCount * 5 / 100);
    assertThat(detectedCount).isGreaterThanOrEqualTo(trialCount * 80 / 100);
  }
}
