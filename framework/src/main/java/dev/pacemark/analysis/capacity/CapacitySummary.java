package dev.pacemark.analysis.capacity;

import dev.pacemark.analysis.capacity.CapacityResult.SearchOutcome;
import dev.pacemark.model.result.ResultFlag;
import java.util.List;
import java.util.Optional;

/**
 * The stored values of a capacity search, without its runs. A missing number is NaN.
 *
 * @param axis empty if the search could not run
 * @param level the capacity, with {@code lowLevel} and {@code highLevel} as its 90% interval
 * @param missedLevel the level of the probe that limits the capacity
 * @param reason the checks missed at {@code missedLevel}, or the error that stopped the search
 * @param goodput requests per second at the capacity
 * @param outputGoodput output tokens per second at the capacity
 * @param flags the flags of the reported run
 */
public record CapacitySummary(
    SearchOutcome outcome,
    Optional<LoadAxis> axis,
    double level,
    double lowLevel,
    double highLevel,
    double missedLevel,
    String reason,
    int probeCount,
    double goodput,
    double outputGoodput,
    List<ResultFlag> flags) {

  /** Creates the summary of a search that could not run. */
  public static CapacitySummary ofFailure(SearchOutcome outcome, String reason) {
    double nan = Double.NaN;
    return new CapacitySummary(
        outcome, Optional.empty(), nan, nan, nan, nan, reason, 0, nan, nan, List.of());
  }

  public boolean hasCapacity() {
    return !Double.isNaN(level);
  }
}
