package dev.pacemark.model.metric;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnitTest {
  @ParameterizedTest
  @CsvSource({
    "0.123, 0.12%",
    "42.6, 43%",
    "99.7, 99.7%",
    "-99.99, -99.9%",
    "100, 100%",
    "4058.2, 4058%"
  })
  void roundedPercentIs100OnlyIfExact(double percent, String expected) {
    assertThat(Unit.formatPercent(percent)).isEqualTo(expected);
  }
}
