package dev.pacemark.cli;

import dev.pacemark.analysis.capacity.SearchRange;
import dev.pacemark.common.error.ProblemCollector;
import java.util.Optional;
import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The minimum and maximum levels of a capacity search. */
final class SearchRangeOptions {
  @Option(
      names = "--from",
      paramLabel = "LEVEL",
      description = "The lowest concurrency or rate to try. Default: 1, or 0.01 requests/s.")
  private @Nullable Double minLevel;

  @Option(
      names = "--up-to",
      paramLabel = "LEVEL",
      description = "The highest concurrency or rate to try. Default: 4096.")
  private @Nullable Double maxLevel;

  SearchRange toRange() {
    ProblemCollector problems = new ProblemCollector();
    Optional<SearchRange> range =
        problems.tryGet(
            "--from, --up-to", () -> new SearchRange(toOptional(minLevel), toOptional(maxLevel)));
    problems.throwIfAny();
    return range.orElseThrow();
  }

  private static OptionalDouble toOptional(@Nullable Double level) {
    return level == null ? OptionalDouble.empty() : OptionalDouble.of(level);
  }
}
