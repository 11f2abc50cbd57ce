package dev.pacemark.common.csv;

import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;

/** A table's decimal separator, which determines how {@code 1,024} and {@code 1.024} parse. */
public enum DecimalSeparator {
  POINT,
  COMMA,
  /** The table has no unambiguous fraction, or uses both separators. */
  UNKNOWN;

  private static final Pattern POINT_NUMBER =
      Pattern.compile(
          "[-+]?(?=[.,]?\\d)(\\d+|[1-9]\\d{0,2}(,\\d{3})++)?(\\.\\d*)?([eE][-+]?\\d+)?");
  private static final Pattern COMMA_NUMBER =
      Pattern.compile(
          "[-+]?(?=[.,]?\\d)(\\d+|[1-9]\\d{0,2}(\\.\\d{3})++)?(,\\d*)?([eE][-+]?\\d+)?");

  private static final Pattern AMBIGUOUS = Pattern.compile("[-+]?[1-9]\\d{0,2}[.,]\\d{3}");
  private static final Pattern SPACED_THOUSANDS =
      Pattern.compile("(?<=\\d)[\\h'](?=\\d{3}(?!\\d))");

  /** Returns the separator that all unambiguous {@code cells} use. */
  static DecimalSeparator detect(List<String> cells, char delimiter) {
    Set<DecimalSeparator> detected = EnumSet.noneOf(DecimalSeparator.class);
    cells.forEach(cell -> detected.add(detectInCell(cell)));
    detected.remove(UNKNOWN);
    if (detected.size() != 1) {
      return detected.isEmpty() && delimiter == ',' ? POINT : UNKNOWN;
    }
    DecimalSeparator separator = detected.iterator().next();
    // A label such as the GPU list "0,1" must not make a rate of 2.500 parse as 2500.
    boolean isDefaultForDelimiter = separator == (delimiter == ';' ? COMMA : POINT);
    return isDefaultForDelimiter || cells.stream().noneMatch(separator::parsesAsThousands)
        ? separator
        : UNKNOWN;
  }

  private boolean parsesAsThousands(String cell) {
    return cell.indexOf(this == POINT ? ',' : '.') >= 0 && AMBIGUOUS.matcher(cell).matches();
  }

  private static DecimalSeparator detectInCell(String cell) {
    // Fast path without regular expressions: a profile can have a million cells.
    int fractionDigitCount = cell.length() - 1 - cell.indexOf('.');
    if (cell.indexOf(',') < 0
        && (fractionDigitCount == cell.length()
            || (fractionDigitCount != 3 && POINT.isUnsignedDecimal(cell)))) {
      return fractionDigitCount == cell.length() ? UNKNOWN : POINT;
    }
    boolean matchesPoint = POINT_NUMBER.matcher(cell).matches();
    if (matchesPoint == COMMA_NUMBER.matcher(cell).matches() || AMBIGUOUS.matcher(cell).matches()) {
      return UNKNOWN;
    }
    return matchesPoint ? POINT : COMMA;
  }

  /** Whether {@code cell} has only digits and at most one unambiguous decimal point. */
  private boolean isUnsignedDecimal(String cell) {
    int pointIndex = cell.indexOf('.');
    for (int i = 0; i < cell.length(); i++) {
      if (i != pointIndex && (cell.charAt(i) < '0' || cell.charAt(i) > '9')) {
        return false;
      }
    }
    return pointIndex < 0 ? !cell.isEmpty() : pointIndex > 0 && this == POINT;
  }

  double parse(String cell) {
    if (isUnsignedDecimal(cell)) {
      return Double.parseDouble(cell);
    }
    String text = SPACED_THOUSANDS.matcher(cell).replaceAll("").replace('\u2212', '-');
    if (this == UNKNOWN && AMBIGUOUS.matcher(text).matches()) {
      throw new NumberFormatException(
          "is ambiguous: the separator could mark thousands or decimals; omit it, or write four"
              + " decimals");
    }
    boolean usesComma = (AMBIGUOUS.matcher(text).matches() ? this : detectInCell(text)) == COMMA;
    if (!(usesComma ? COMMA_NUMBER : POINT_NUMBER).matcher(text).matches()) {
      throw new NumberFormatException("is not a number");
    }
    return Double.parseDouble(
        usesComma ? text.replace(".", "").replace(',', '.') : text.replace(",", ""));
  }
}
