package dev.pacemark.model.timing;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TokenRateCounterTest {

  @Test
  void intervalMinimumIncludesUnallocatedPages() {
    TokenRateCounter counter = new TokenRateCounter();
    counter.add(new TokenEvents(1, 1, 10_240, 50, 100, 0));
    counter.add(new TokenEvents(1, 1, 9_520, 2_048_050, 100, 0));

    assertThat(counter.getIntervals(0, 3_000_900, 3))
        .containsExactly(
            new TokenRateCounter.RateInterval(0, 1e6, 10, 10),
            new TokenRateCounter.RateInterval(1e6, 2e6, 0.24, 0),
            new TokenRateCounter.RateInterval(2e6, 3e6, 9.52, 0));
    assertThat(counter.getIntervals(200, 900, 3)).isEmpty();
  }
}
