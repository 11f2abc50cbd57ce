package dev.pacemark.analysis.capacity;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.Random;
import org.junit.jupiter.api.Test;

class BisectionSearchTest {
  private final List<Double> probedLevels = new ArrayList<>();

  /** Returns the highest probed level at or below {@code trueCapacity}. */
  private OptionalDouble runSearch(
      BisectionSearch search, double startLevel, boolean isNearCapacity, double trueCapacity) {
    probedLevels.clear();
    search.search(
        startLevel,
        isNearCapacity,
        level -> {
          probedLevels.add(level);
          return level <= trueCapacity
              ? BisectionSearch.LoadStatus.SUSTAINABLE
              : BisectionSearch.LoadStatus.OVERLOADED;
        });
    return probedLevels.stream()
        .mapToDouble(Double::doubleValue)
        .filter(level -> level <= trueCapacity)
        .max();
  }

  @Test
  void exactSearchFindsHighestSustainableLevelFromAnyStart() {
    Random random = new Random(1);
    for (int i = 0; i < 4000; i++) {
      LoadAxis axis = LoadAxis.values()[i % 2];
      double minLevel = axis == LoadAxis.RATE ? 0.01 : 1;
      double trueCapacity = Math.exp(random.nextDouble(-6, 10));
      double startLevel = Math.exp(random.nextDouble(-6, 10));

      OptionalDouble result =
          runSearch(
              new BisectionSearch(axis, minLevel, 4096, 0), startLevel, i % 3 == 0, trueCapacity);

      assertThat(result)
          .isEqualTo(
              trueCapacity < minLevel
                  ? OptionalDouble.empty()
                  : OptionalDouble.of(Math.min(4096, axis.roundDown(trueCapacity))));
      assertThat(probedLevels).isNotEmpty().doesNotHaveDuplicates().hasSizeLessThan(36);
      assertThat(probedLevels).allMatch(level -> level >= minLevel && level <= 4096);
    }
  }

  @Test
  void estimateWithinFivePercentNeedsAtMostFiveProbes() {
    for (int estimate = 2; estimate < 600; estimate++) {
      for (int trueCapacity = (int) Math.ceil(0.95 * estimate);
          trueCapacity <= 1.05 * estimate;
          trueCapacity++) {
        BisectionSearch search =
            new BisectionSearch(LoadAxis.CONCURRENCY, 1, 4096, CapacitySearcher.LIVE_PRECISION);

        double result = runSearch(search, estimate, true, trueCapacity).orElseThrow();

        assertThat(probedLevels)
            .as("estimate %d, capacity %d", estimate, trueCapacity)
            .hasSizeLessThanOrEqualTo(5);
        assertThat(result)
            .isBetween(trueCapacity / (1 + CapacitySearcher.LIVE_PRECISION), (double) trueCapacity);
      }
    }
  }
}
