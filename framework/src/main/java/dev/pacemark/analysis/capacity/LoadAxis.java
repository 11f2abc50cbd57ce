package dev.pacemark.analysis.capacity;

import dev.pacemark.model.load.LoadSpec;
import dev.pacemark.model.metric.Unit;
import java.math.BigDecimal;
import java.math.MathContext;
import java.math.RoundingMode;

/** The load parameter that a search varies: an integer, or a rate of 3 significant digits. */
public enum LoadAxis {
  CONCURRENCY("concurrency"),
  RATE("rate");

  private static final MathContext RATE_DIGITS = new MathContext(3, RoundingMode.FLOOR);

  private final String label;

  LoadAxis(String label) {
    this.label = label;
  }

  public static LoadAxis of(LoadSpec load) {
    return load.isOpenLoop() ? RATE : CONCURRENCY;
  }

  public String getLabel() {
    return label;
  }

  /** Formats {@code level}, such as {@code concurrency 32} or {@code 1.25 req/s}. */
  public String describe(double level) {
    return this == RATE
        ? Unit.formatPlain(level) + " req/s"
        : "concurrency " + Unit.formatPlain(level);
  }

  double roundDown(double value) {
    return this == RATE
        ? BigDecimal.valueOf(value).round(RATE_DIGITS).doubleValue()
        : Math.floor(value);
  }

  double getNextLevel(double value) {
    if (this == CONCURRENCY) {
      return Math.floor(value) + 1;
    }
    BigDecimal level = BigDecimal.valueOf(value).round(RATE_DIGITS);
    int lastDigitExponent = level.precision() - level.scale() - RATE_DIGITS.getPrecision();
    return level.add(BigDecimal.ONE.scaleByPowerOfTen(lastDigitExponent)).doubleValue();
  }
}
