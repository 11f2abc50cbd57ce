package dev.pacemark.analysis.capacity;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.model.load.LoadSpecBuilder;
import dev.pacemark.model.metric.Unit;
import java.util.OptionalDouble;

/** The optional, user-specified minimum and maximum load levels of a search. */
public record SearchRange(OptionalDouble minLevel, OptionalDouble maxLevel) {
  public static final SearchRange DEFAULT =
      new SearchRange(OptionalDouble.empty(), OptionalDouble.empty());

  private static final double MIN_LEVEL = 1e-6;

  public SearchRange {
    for (double level : new double[] {minLevel.orElse(1), maxLevel.orElse(1)}) {
      if (!(level >= MIN_LEVEL && level <= LoadSpecBuilder.MAX_REQUESTS)) {
        throw new BadInputException(
            "a search limit must be between %s and %s, not %s"
                .formatted(Unit.formatPlain(MIN_LEVEL), LoadSpecBuilder.MAX_REQUESTS, level));
      }
    }
    if (minLevel.orElse(MIN_LEVEL) > maxLevel.orElse(Double.POSITIVE_INFINITY)) {
      throw new BadInputException(
          "the search minimum %s exceeds its maximum %s"
              .formatted(formatLevel(minLevel), formatLevel(maxLevel)));
    }
  }

  /** Takes each unspecified limit from {@code defaults}. */
  public SearchRange withDefaults(SearchRange defaults) {
    return new SearchRange(
        minLevel.isPresent() ? minLevel : defaults.minLevel,
        maxLevel.isPresent() ? maxLevel : defaults.maxLevel);
  }

  /** Formats {@code MIN..MAX}, as stored in a shard's manifest; either limit may be empty. */
  @Override
  public String toString() {
    return formatLevel(minLevel) + ".." + formatLevel(maxLevel);
  }

  private static String formatLevel(OptionalDouble level) {
    return level.isPresent() ? Unit.formatPlain(level.getAsDouble()) : "";
  }
}
