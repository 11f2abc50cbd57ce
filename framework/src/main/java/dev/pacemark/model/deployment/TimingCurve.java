package dev.pacemark.model.deployment;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.TextFile;
import java.nio.file.Path;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeSet;

/**
 * Measured operator times that override the profile predictions.
 *
 * @param variant empty for a CSV table, which has no variants
 * @param operators the operators whose combined time one curve lookup replaces
 * @param pointsByTp milliseconds per call by input size, for each tensor-parallel size
 */
public record TimingCurve(
    Path file,
    String variant,
    Set<Operator> operators,
    TimingCurve.SizeUnit sizeUnit,
    Map<Integer, NavigableMap<Double, Double>> pointsByTp) {

  /** The unit of a curve's x axis. */
  public enum SizeUnit {
    BYTES,
    TOKENS;

    public String getLabel() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** Returns the file name, followed by the variant if there is one. */
  public String getName() {
    return file.getFileName() + (variant.isEmpty() ? "" : " (" + variant + ")");
  }

  /** Returns milliseconds per call by input size, for tensor-parallel size {@code tp}. */
  public NavigableMap<Double, Double> getPoints(int tp) {
    NavigableMap<Double, Double> points = pointsByTp.get(tp);
    if (points == null) {
      String scope = variant.isEmpty() ? "" : " in the variant " + variant;
      throw new BadInputException(
          TextFile.formatPath(file),
          "the curve has no points for TP %s%s; it has them for TP %s"
              .formatted(tp, scope, new TreeSet<>(pointsByTp.keySet())));
    }
    return points;
  }

  public static void requireDisjoint(List<TimingCurve> curves) {
    Map<Operator, TimingCurve> curveByOperator = new EnumMap<>(Operator.class);
    for (TimingCurve curve : curves) {
      for (Operator operator : curve.operators) {
        TimingCurve previous = curveByOperator.put(operator, curve);
        if (previous != null) {
          throw new BadInputException(
              TextFile.formatPath(curve.file),
              "this curve and " + previous.getName() + " both replace " + operator.getLabel());
        }
      }
    }
  }
}
