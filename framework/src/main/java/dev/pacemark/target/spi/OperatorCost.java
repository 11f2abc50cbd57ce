package dev.pacemark.target.spi;

import dev.pacemark.model.result.ResultFlag;
import java.util.List;
import java.util.stream.Stream;

/**
 * One operator's contribution to a step's time.
 *
 * @param source the estimator, such as {@code eager forest}
 * @param fromCurve whether {@code source} is a timing curve
 * @param callCount the operator's calls in the step, over all layers
 * @param timeMs the total time of those calls
 * @param extrapolated whether the lookup was outside the data and clamped to its boundary
 * @param fallbackFlag the summary flag if {@code source} replaces a missing one; else empty
 */
public record OperatorCost(
    String operator,
    String source,
    boolean fromCurve,
    int callCount,
    double timeMs,
    boolean extrapolated,
    String fallbackFlag) {
  /** Returns the tokens for the summary's {@code flags} column. */
  public List<ResultFlag> getFlags() {
    List<ResultFlag> flags =
        fallbackFlag.isEmpty() ? List.of() : List.of(new ResultFlag(fallbackFlag));
    return extrapolated
        ? Stream.concat(flags.stream(), Stream.of(ResultFlag.EXTRAPOLATED)).toList()
        : flags;
  }
}
