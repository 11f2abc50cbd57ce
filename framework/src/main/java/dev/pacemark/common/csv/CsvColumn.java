package dev.pacemark.common.csv;

import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;

/** One column of a written table. {@code formatter} returns "" if a row has no value. */
public record CsvColumn<T>(String name, Function<? super T, String> formatter) {
  /** Creates a column of text, or of integers and other values that format themselves. */
  public static <T> CsvColumn<T> of(String name, Function<? super T, ?> getter) {
    return new CsvColumn<>(name, row -> String.valueOf(getter.apply(row)));
  }

  /** Creates a column of decimal numbers; a non-finite value gives an empty cell. */
  public static <T> CsvColumn<T> ofDecimal(String name, ToDoubleFunction<? super T> getter) {
    return new CsvColumn<>(name, row -> CsvWriter.formatDecimal(getter.applyAsDouble(row)));
  }

  public static <T> List<String> getNames(List<CsvColumn<T>> columns) {
    return columns.stream().map(CsvColumn::name).toList();
  }

  /** Formats the header and {@code rows}. */
  public static <T> String formatTable(List<CsvColumn<T>> columns, Collection<? extends T> rows) {
    return formatHeader(columns) + formatRows(columns, rows);
  }

  public static <T> String formatHeader(List<CsvColumn<T>> columns) {
    return CsvWriter.formatRow(getNames(columns));
  }

  public static <T> String formatRows(List<CsvColumn<T>> columns, Collection<? extends T> rows) {
    return rows.stream()
        .map(row -> columns.stream().map(column -> column.formatter.apply(row)).toList())
        .map(CsvWriter::formatRow)
        .collect(joining());
  }
}
