package dev.pacemark.common.csv;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.commons.csv.CSVFormat;

/** Formats CSV with formulas escaped, so that a spreadsheet does not evaluate them. */
public final class CsvWriter {
  public static final CSVFormat FORMAT = CSVFormat.DEFAULT.builder().setRecordSeparator('\n').get();

  private static final Pattern FORMULA =
      Pattern.compile("(?s)'*(?!-\\d+(\\.\\d+)?$)[=+\\-@\\t\\r].*");

  private CsvWriter() {}

  public static String formatRow(List<String> cells) {
    var escaped = cells.stream().map(cell -> cell.isEmpty() ? null : escapeFormula(cell));
    return FORMAT.format(escaped.toArray()) + "\n";
  }

  /** Prepends an apostrophe if a spreadsheet would evaluate {@code text} as a formula. */
  public static String escapeFormula(String text) {
    return FORMULA.matcher(text).matches() ? "'" + text : text;
  }

  public static String unescapeFormula(String cell) {
    return cell.startsWith("'") && FORMULA.matcher(cell).matches() ? cell.substring(1) : cell;
  }

  /** Formats {@code value} with 6 decimals, or 9 if below 1; empty if it is not finite. */
  public static String formatDecimal(double value) {
    if (!Double.isFinite(value)) {
      return "";
    }
    if (value != 0 && Math.abs(value) < 1) {
      return BigDecimal.valueOf(Math.round(value * 1e9), 9).toPlainString();
    }
    return (Math.abs(value) < 1e12
            ? BigDecimal.valueOf(Math.round(value * 1e6), 6)
            : new BigDecimal(value).setScale(6, RoundingMode.HALF_EVEN))
        .toPlainString();
  }
}
