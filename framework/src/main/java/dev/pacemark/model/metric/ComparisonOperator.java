package dev.pacemark.model.metric;

import java.util.stream.Stream;

/** The operator that compares a metric value with its limit. */
public enum ComparisonOperator {
  AT_MOST("<="),
  BELOW("<"),
  AT_LEAST(">="),
  ABOVE(">");

  /** Absorbs the floating-point error that accumulates when step times are summed. */
  private static final double RELATIVE_EPSILON = 1e-9;

  private final String symbol;

  ComparisonOperator(String symbol) {
    this.symbol = symbol;
  }

  static ComparisonOperator ofSymbol(String symbol) {
    return Stream.of(values()).filter(value -> value.symbol.equals(symbol)).findAny().orElseThrow();
  }

  public String getSymbol() {
    return symbol;
  }

  boolean isUpperBound() {
    return this == AT_MOST || this == BELOW;
  }

  /** Returns false if {@code value} or {@code limit} is NaN. */
  public boolean test(double value, double limit) {
    double epsilon = Math.abs(limit) * RELATIVE_EPSILON;
    return switch (this) {
      case AT_MOST -> value <= limit + epsilon;
      case BELOW -> value < limit - epsilon;
      case AT_LEAST -> value >= limit - epsilon;
      case ABOVE -> value > limit + epsilon;
    };
  }
}
