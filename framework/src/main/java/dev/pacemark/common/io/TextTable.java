package dev.pacemark.common.io;

import java.util.List;

/** Aligns cells in columns, for messages and the console. */
public final class TextTable {
  private TextTable() {}

  /** Formats {@code rows} of equal length, omitting columns that are empty in every row. */
  public static List<String> formatRows(List<List<String>> rows) {
    List<StringBuilder> lines = rows.stream().map(_ -> new StringBuilder()).toList();
    for (int i = 0; !rows.isEmpty() && i < rows.getFirst().size(); i++) {
      int column = i;
      int width = rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0);
      for (int row = 0; width > 0 && row < rows.size(); row++) {
        String cell = rows.get(row).get(column);
        lines.get(row).append(cell).append(" ".repeat(width + 2 - cell.length()));
      }
    }
    return lines.stream().map(line -> line.toString().stripTrailing()).toList();
  }
}
