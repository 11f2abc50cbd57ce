package dev.pacemark.common.csv;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The verbatim text of one row that Pacemark writes, by column in column order. Immutable. */
public record CsvRow(Map<String, String> cells) {
  public static final CsvRow EMPTY = new CsvRow(Map.of());

  /** Formats {@code value} with {@code columns}. */
  public static <T> CsvRow of(List<CsvColumn<T>> columns, T value) {
    Map<String, String> cells = new LinkedHashMap<>();
    columns.forEach(column -> cells.put(column.name(), column.formatter().apply(value)));
    return new CsvRow(cells);
  }

  /** Returns the empty string if the row lacks {@code column}. */
  public String get(String column) {
    return cells.getOrDefault(column, "");
  }

  /** Returns NaN if the cell is empty, and infinity for {@code inf}. */
  public double getDouble(String column) {
    return switch (get(column)) {
      case "" -> Double.NaN;
      case "inf" -> Double.POSITIVE_INFINITY;
      case String text -> Double.parseDouble(text);
    };
  }

  public Set<String> getColumns() {
    return Collections.unmodifiableSet(cells.keySet());
  }

  public CsvRow with(String column, String text) {
    return with(new CsvRow(Map.of(column, text)));
  }

  /** Returns a copy in which the cells of {@code other} replace or follow this row's. */
  public CsvRow with(CsvRow other) {
    Map<String, String> copy = new LinkedHashMap<>(cells);
    copy.putAll(other.cells);
    return new CsvRow(copy);
  }

  public CsvRow without(Collection<String> columns) {
    Map<String, String> copy = new LinkedHashMap<>(cells);
    columns.forEach(copy::remove);
    return new CsvRow(copy);
  }

  public CsvRow withoutEmptyCells() {
    return without(cells.keySet().stream().filter(column -> get(column).isEmpty()).toList());
  }

  /** Returns {@code leadingColumns}, then the other columns of {@code rows} as they occur. */
  public static List<String> listColumns(List<String> leadingColumns, Collection<CsvRow> rows) {
    Stream<String> rowColumns = rows.stream().flatMap(row -> row.cells.keySet().stream());
    return Stream.concat(leadingColumns.stream(), rowColumns).distinct().toList();
  }

  /** Formats the cells of {@code columns} as one line. */
  public String format(List<String> columns) {
    return CsvWriter.formatRow(columns.stream().map(this::get).toList());
  }

  /** Formats the header and {@code rows}. */
  public static String formatTable(List<String> columns, Collection<CsvRow> rows) {
    return CsvWriter.formatRow(columns)
        + rows.stream().map(row -> row.format(columns)).collect(joining());
  }
}
