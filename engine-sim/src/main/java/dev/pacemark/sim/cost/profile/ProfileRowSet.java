package dev.pacemark.sim.cost.profile;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.model.deployment.Operator;
import java.util.List;
import java.util.function.DoublePredicate;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** A subset of a profile's rows, in file order. */
record ProfileRowSet(ProfileFile profile, List<Integer> indices) {

  ProfileRowSet where(IntPredicate predicate) {
    return new ProfileRowSet(profile, indices.stream().filter(predicate::test).toList());
  }

  ProfileRowSet where(String column, DoublePredicate predicate) {
    double[] values = profile.getNumbers(column);
    return where(row -> predicate.test(values[row]));
  }

  /** Keeps the rows with {@code text} in {@code column}, or all if the column is absent. */
  ProfileRowSet whereText(String column, String text) {
    return profile.has(column)
        ? where(row -> profile.getRow(row).getText(column).equalsIgnoreCase(text))
        : this;
  }

  /** Keeps the rows with this boolean in {@code column}. A blank cell is false. */
  ProfileRowSet where(String column, boolean expected) {
    return where(column, value -> (value > 0) == expected);
  }

  /** Keeps the rows with {@code value}, or all if the column is absent. Throws if none match. */
  ProfileRowSet matchModel(String column, int value) {
    if (!profile.has(column)) {
      return this;
    }
    ProfileRowSet matches = where(column, actual -> (Double.isNaN(actual) ? 0 : actual) == value);
    if (matches.indices.isEmpty()) {
      String expected = "the model's " + column + " is " + value;
      throw new BadInputException(
          profile.getName(), expected + ", but the profile's rows have " + getDistinct(column));
    }
    return matches;
  }

  ProfileRowSet matchModel(String column, boolean expected) {
    return matchModel(column, expected ? 1 : 0);
  }

  /** Keeps the rows of tensor-parallel size {@code tp}. Throws if none match. */
  ProfileRowSet matchTp(String column, int tp) {
    ProfileRowSet matches = where(column, actual -> actual == tp);
    if (matches.indices.isEmpty()) {
      throw new BadInputException(
          profile.getName(),
          "the profile has no rows for TP " + tp + "; it has rows for TP " + getDistinct(column));
    }
    return matches;
  }

  /** Returns the distinct integers in {@code column}, sorted. */
  List<Long> getDistinct(String column) {
    double[] values = profile.getNumbers(column);
    return indices.stream()
        .filter(row -> !Double.isNaN(values[row]))
        .map(row -> Math.round(values[row]))
        .distinct()
        .sorted()
        .toList();
  }

  /** Returns each row's {@code features} followed by the operator's time. */
  Stream<double[]> extractRows(Operator operator, List<String> features) {
    var names = Stream.concat(features.stream(), Stream.of(ProfileFile.getTimeColumn(operator)));
    List<double[]> columns = names.map(profile::getNumbers).toList();
    return indices.stream().map(i -> columns.stream().mapToDouble(column -> column[i]).toArray());
  }
}
