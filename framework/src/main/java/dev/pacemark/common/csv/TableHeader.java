package dev.pacemark.common.csv;

import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.toSet;

import dev.pacemark.common.io.BoundedLineReader;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The line of a table that best matches the expected columns, and the columns that it lacks. */
record TableHeader(int line, char delimiter, List<String> missingColumns) {
  private static final int MAX_SEARCH_LINES = 50;
  private static final Pattern NUMBER = Pattern.compile(" *+\\d[\\d.,]*+ *+");
  private static final List<Character> DELIMITERS = List.of(',', '\t', ';', '|');

  /** Reads the leading lines, in which the header is searched. */
  static List<String> readSearchedLines(BufferedReader reader) throws IOException {
    List<String> lines = new ArrayList<>();
    long length = 0;
    String line;
    while (lines.size() < MAX_SEARCH_LINES
        && length <= BoundedLineReader.MAX_LINE_LENGTH
        && (line = reader.readLine()) != null) {
      lines.add(line);
      length += line.length();
    }
    return lines;
  }

  /** Finds the line in {@code lines} that best matches one of {@code columnSets}. */
  static TableHeader find(List<String> lines, List<List<String>> columnSets) {
    TableHeader best = new TableHeader(1, ',', columnSets.getFirst());
    for (int i = 0; i < lines.size() && !best.missingColumns.isEmpty(); i++) {
      for (char delimiter : DELIMITERS) {
        Stream<String> cells = splitCells(lines.get(i), delimiter).distinct();
        Set<String> columns = cells.map(TableReader::normalizeName).collect(toSet());
        for (List<String> columnSet : columnSets) {
          List<String> missing = columnSet.stream().filter(not(columns::contains)).toList();
          if (missing.size() < best.missingColumns.size()) {
            best = new TableHeader(i + 1, delimiter, missing);
          }
        }
      }
    }
    return best;
  }

  /** Finds a data row above the header, as when a spreadsheet sorted the header with the data. */
  OptionalInt findDataRowAbove(List<String> lines) {
    long columnCount =
        splitCells(lines.get(line - 1), delimiter).filter(not(String::isBlank)).count();
    for (int i = 0; i < line - 1; i++) {
      long numberCount =
          splitCells(lines.get(i), delimiter).filter(NUMBER.asMatchPredicate()).count();
      if (!lines.get(i).startsWith("#") && numberCount >= 2 && 2 * numberCount >= columnCount) {
        return OptionalInt.of(i + 1);
      }
    }
    return OptionalInt.empty();
  }

  private static Stream<String> splitCells(String line, char delimiter) {
    return Pattern.compile(Pattern.quote(String.valueOf(delimiter)))
        .splitAsStream(line.replace("\"", ""));
  }
}
