package dev.pacemark.analysis.regression;

import dev.pacemark.analysis.regression.MetricHistory.RunValue;
import dev.pacemark.model.metric.MetricColumn;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.hipparchus.stat.StatUtils;

/** Detects change points in metric histories, controlling false positives over all series. */
public final class DriftDetector {
  private static final int MIN_RUNS_BEFORE = 2;
  private static final int MIN_RUNS_AFTER = 3;
  private static final double MIN_SHIFT = 0.01;

  /** The fraction of the runs on each side that must be closer to that side's level. */
  private static final double MIN_AGREEMENT = 0.75;

  /** A run this many median differences away from both neighbours is dropped as an outlier. */
  private static final double SPIKE_FACTOR = 6;

  /** Adjacent differences share a run, so each has less than one degree of freedom. */
  private static final double DEGREES_PER_DIFF = 2.0 / 3;

  /** Compensates for underestimating noise by excluding spikes and the change point itself. */
  private static final int SAFETY_FACTOR = 3;

  private DriftDetector() {}

  public static List<MetricDrift> detect(List<MetricHistory> histories) {
    List<ChangePoint> splits =
        histories.stream()
            .flatMap(series -> ChangePoint.findBest(series, removeSpikes(series.points())).stream())
            .toList();
    long positionCount = splits.stream().mapToLong(split -> split.points.size() - 1).sum();
    var tester = new SignificanceTester(SAFETY_FACTOR * positionCount);
    Map<MetricColumn, NoiseModel> noiseModels = new HashMap<>();
    List<MetricDrift> drifts = new ArrayList<>();
    for (ChangePoint split : splits) {
      NoiseModel noise =
          noiseModels.computeIfAbsent(split.series.column(), key -> fitNoise(splits, key));
      if (split.isSignificant(noise, tester)) {
        segment(split, noise, tester, drifts);
      }
    }
    return drifts;
  }

  private static NoiseModel fitNoise(List<ChangePoint> splits, MetricColumn column) {
    Stream<ChangePoint> matches =
        splits.stream().filter(split -> split.series.column().equals(column));
    return new NoiseModel(matches.map(ChangePoint::estimateVariance).toList());
  }

  /** Binary segmentation: adds this drift and those on either side, in run order. */
  private static void segment(
      ChangePoint split, NoiseModel noise, SignificanceTester tester, List<MetricDrift> drifts) {
    Predicate<ChangePoint> isSignificant = child -> child.isSignificant(noise, tester);
    var earlier = ChangePoint.findBest(split.series, split.getBefore()).filter(isSignificant);
    var later = ChangePoint.findBest(split.series, split.getAfter()).filter(isSignificant);
    earlier.ifPresent(child -> segment(child, noise, tester, drifts));
    List<RunValue> before = earlier.map(ChangePoint::getAfter).orElse(split.getBefore());
    List<RunValue> after = later.map(ChangePoint::getBefore).orElse(split.getAfter());
    drifts.add(
        new MetricDrift(
            split.series,
            after.getFirst(),
            computeMedian(before),
            computeMedian(after),
            before.size(),
            after.size()));
    later.ifPresent(child -> segment(child, noise, tester, drifts));
  }

  private static List<RunValue> removeSpikes(List<RunValue> points) {
    if (points.size() < MIN_RUNS_BEFORE + MIN_RUNS_AFTER) {
      return points;
    }
    double[] diffs = diffLogs(points);
    double medianDiff = StatUtils.percentile(Arrays.stream(diffs).map(Math::abs).toArray(), 50);
    double threshold = Math.max(MIN_SHIFT, SPIKE_FACTOR * medianDiff);
    return IntStream.range(0, points.size())
        .filter(i ->
            i == 0
                || i == diffs.length
                || diffs[i - 1] * diffs[i] > 0
                || Math.min(Math.abs(diffs[i - 1]), Math.abs(diffs[i])) < threshold)
        .mapToObj(points::get)
        .toList();
  }

  private static double[] diffLogs(List<RunValue> points) {
    return IntStream.range(1, points.size())
        .mapToDouble(i -> StrictMath.log(points.get(i).value() / points.get(i - 1).value()))
        .toArray();
  }

  private static double computeMedian(List<RunValue> points) {
    return StatUtils.percentile(points.stream().mapToDouble(RunValue::value).toArray(), 50);
  }

  private static double computeMeanLog(List<RunValue> points) {
    return points.stream().mapToDouble(point -> StrictMath.log(point.value())).average().orElse(0);
  }

  /** A split of {@code points} into two segments; the second starts at {@code index}. */
  private record ChangePoint(MetricHistory series, List<RunValue> points, int index) {
    /**
     * Considers every index, so that a very recent shift is not dated to an earlier run. A segment
     * that is too short is then dropped, so that it cannot mask another shift.
     */
    static Optional<ChangePoint> findBest(MetricHistory series, List<RunValue> points) {
      if (points.size() < MIN_RUNS_BEFORE + MIN_RUNS_AFTER) {
        return Optional.empty();
      }
      ChangePoint best =
          IntStream.range(1, points.size())
              .mapToObj(index -> new ChangePoint(series, points, index))
              .max(Comparator.comparingDouble(ChangePoint::computeScore))
              .orElseThrow();
      if (best.index < MIN_RUNS_BEFORE) {
        return findBest(series, best.getAfter());
      }
      return best.getAfter().size() < MIN_RUNS_AFTER
          ? findBest(series, best.getBefore())
          : Optional.of(best);
    }

    /** Proportional to the sum of squares that this split explains. */
    private double computeScore() {
      return computeShift() * computeShift() * index * (points.size() - index);
    }

    List<RunValue> getBefore() {
      return points.subList(0, index);
    }

    List<RunValue> getAfter() {
      return points.subList(index, points.size());
    }

    double computeShift() {
      return computeMeanLog(getAfter()) - computeMeanLog(getBefore());
    }

    /** Uses successive differences, which are insensitive to gradual drift. */
    LogVariance estimateVariance() {
      double sumOfSquares =
          StatUtils.sumSq(diffLogs(getBefore())) + StatUtils.sumSq(diffLogs(getAfter()));
      int diffCount = points.size() - 2;
      return new LogVariance(sumOfSquares / (2 * diffCount), DEGREES_PER_DIFF * diffCount);
    }

    boolean isSignificant(NoiseModel noise, SignificanceTester tester) {
      double shift = computeShift();
      List<RunValue> before = getBefore();
      List<RunValue> after = getAfter();
      List<RunValue> latest = after.subList(after.size() - MIN_RUNS_AFTER, after.size());
      double midpoint = StrictMath.exp(computeMeanLog(before) + shift / 2);
      Predicate<RunValue> isShifted = point -> (point.value() > midpoint) == (shift > 0);
      return Math.abs(StrictMath.log(computeMedian(after) / computeMedian(before))) >= MIN_SHIFT
          && before.stream().filter(isShifted.negate()).count() >= MIN_AGREEMENT * before.size()
          && after.stream().filter(isShifted).count() >= MIN_AGREEMENT * after.size()
          && latest.stream().filter(isShifted).count() >= MIN_RUNS_AFTER - 1
          && Math.abs(shift)
              > tester.computeHalfWidth(
                  noise.estimate(estimateVariance(), false), index, after.size());
    }
  }
}
