package dev.pacemark.common.csv;

import static java.util.Objects.requireNonNullElse;

import dev.pacemark.common.error.BadInputException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.StringUtils;

/**
 * The raw text of one row of an input table.
 *
 * @param file the file name for error messages
 * @param columnIndexes the index of each column's cell, in file order; shared between rows
 * @param cells may omit trailing empty cells
 * @param decimalSeparator the separator detected for the whole file
 */
public record TableRow(
    String file,
    long line,
    Map<String, Integer> columnIndexes,
    List<String> cells,
    DecimalSeparator decimalSeparator) {
  private static final int MAX_QUOTED_LENGTH = 63;
  private static final Set<String> NULL_LITERALS =
      Set.of("", "-", "na", "n/a", "#n/a", "nan", "none", "null");
  private static final Set<String> INFINITY_LITERALS = Set.of("inf", "+inf", "infinity");

  /** Creates a row that does not come from a delimited file. */
  public TableRow(
      String file, long line, Map<String, String> cellsByColumn, DecimalSeparator separator) {
    this(file, line, new LinkedHashMap<>(), List.copyOf(cellsByColumn.values()), separator);
    cellsByColumn.keySet().forEach(column -> columnIndexes.put(column, columnIndexes.size()));
  }

  public String getLocation() {
    return file + ":" + line;
  }

  public Set<String> getColumns() {
    return Collections.unmodifiableSet(columnIndexes.keySet());
  }

  /** Returns a mutable copy of the cells, for passing the user's own columns through. */
  public Map<String, String> toMap() {
    Map<String, String> cellsByColumn = new LinkedHashMap<>();
    columnIndexes.keySet().forEach(column -> cellsByColumn.put(column, getText(column)));
    return cellsByColumn;
  }

  public TableRow renameColumns(UnaryOperator<String> renamer) {
    Map<String, Integer> renamed = new LinkedHashMap<>();
    columnIndexes.forEach((column, index) -> renamed.put(renamer.apply(column), index));
    return new TableRow(file, line, renamed, cells, decimalSeparator);
  }

  public String getText(String column) {
    Integer index = columnIndexes.get(column);
    return index != null && index < cells.size() ? cells.get(index) : "";
  }

  /** Whether the cell has a value: it is neither empty nor a null literal such as N/A. */
  public boolean has(String column) {
    return !NULL_LITERALS.contains(getText(column).toLowerCase(Locale.ROOT));
  }

  /** Parses the cell as a number, which may be infinite; empty if the cell has no value. */
  public OptionalDouble getDouble(String column) {
    if (!has(column)) {
      return OptionalDouble.empty();
    }
    if (INFINITY_LITERALS.contains(getText(column).toLowerCase(Locale.ROOT))) {
      return OptionalDouble.of(Double.POSITIVE_INFINITY);
    }
    try {
      return OptionalDouble.of(decimalSeparator.parse(getText(column)));
    } catch (NumberFormatException e) {
      throw createError(column, requireNonNullElse(e.getMessage(), "is not a number"));
    }
  }

  public OptionalInt getInt(String column) {
    OptionalDouble number = getDouble(column);
    if (number.isEmpty()) {
      return OptionalInt.empty();
    }
    double value = number.getAsDouble();
    if (Math.abs(value) > Integer.MAX_VALUE) {
      throw createError(column, "is too large; the limit is " + Integer.MAX_VALUE);
    }
    if (value != Math.rint(value)) {
      throw createError(column, "is not an integer");
    }
    return OptionalInt.of((int) value);
  }

  public BadInputException createError(String column, String message) {
    String text = StringUtils.abbreviate(getText(column), MAX_QUOTED_LENGTH);
    return new BadInputException(getLocation(), column + " '" + text + "' " + message);
  }
}
