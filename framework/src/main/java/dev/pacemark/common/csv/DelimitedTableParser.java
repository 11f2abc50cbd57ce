package dev.pacemark.common.csv;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ErrorCode;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.BoundedLineReader;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVException;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.input.ProxyReader;

/** Parses the rows of a CSV or TSV file lazily, in batches of bounded size. */
final class DelimitedTableParser {
  /** The first batch also determines the decimal separator. */
  private static final int MAX_BATCH_ROWS = 10_000;

  private static final int MAX_BATCH_CHARS = 2 << 20;

  private static final int MAX_COLUMNS = 2_000;

  private static final Pattern UNIT =
      Pattern.compile("(?i)[(\\[]?(ms|s|sec|%|tokens|bytes|(tok|tokens|req)/s)[)\\]]?");
  private static final Pattern MARKDOWN_RULE = Pattern.compile("|:?-{3,}+:?");

  private record RawRow(long lineNumber, List<String> cells) {}

  private final String fileName;
  private final TableHeader header;
  private final ProblemCollector problems;
  private final boolean endsInLineBreak;
  private final Map<String, Integer> columnIndexes = new LinkedHashMap<>();
  private List<String> columns = List.of();
  private int firstNamedIndex;
  private long rowLineNumber;
  private long charsRead;
  private long rowOffset;
  private long dataRowCount;
  private long shortRowCount;

  DelimitedTableParser(
      String fileName, TableHeader header, ProblemCollector problems, boolean endsInLineBreak) {
    this.fileName = fileName;
    this.header = header;
    this.problems = problems;
    this.endsInLineBreak = endsInLineBreak;
    rowLineNumber = header.line();
  }

  Stream<TableRow> parseRows(BufferedReader reader) throws IOException {
    for (int i = 1; i < header.line(); i++) {
      reader.readLine();
    }
    CSVParser parser =
        CSVFormat.DEFAULT
            .builder()
            .setDelimiter(header.delimiter())
            .setIgnoreEmptyLines(false)
            .setIgnoreSurroundingSpaces(header.delimiter() != '\t')
            .get()
            .parse(limitRowLength(reader));
    List<RawRow> firstBatch = readBatch(parser, new ArrayList<>());
    List<String> cells = firstBatch.stream().flatMap(row -> row.cells.stream()).toList();
    DecimalSeparator separator = DecimalSeparator.detect(cells, header.delimiter());
    return Stream.iterate(firstBatch, batch -> !batch.isEmpty(), batch -> readBatch(parser, batch))
        .flatMap(List::stream)
        .filter(row -> checkCellCount(row) && !repeatsHeader(row.cells))
        .map(row -> new TableRow(fileName, row.lineNumber, columnIndexes, row.cells, separator));
  }

  /** Refills {@code batch}, so that only one is in memory; empty at the end of the file. */
  private List<RawRow> readBatch(CSVParser parser, List<RawRow> batch) {
    TableReader.checkErrorLimit(fileName, problems);
    batch.clear();
    long maxOffset = charsRead + MAX_BATCH_CHARS;
    Iterator<CSVRecord> records = parser.iterator();
    try {
      while (records.hasNext()) {
        if (batch.size() == MAX_BATCH_ROWS || (!batch.isEmpty() && charsRead > maxOffset)) {
          return batch;
        }
        processRow(parseCells(records.next()), batch);
        rowLineNumber = header.line() + parser.getCurrentLineNumber();
        rowOffset = charsRead;
      }
    } catch (UncheckedIOException e) {
      throw e.getCause() instanceof CSVException ? createQuoteError() : e;
    }
    dropTruncatedRow(batch);
    return batch;
  }

  /** After an unclosed quote, the parser would otherwise buffer the rest of the file. */
  private Reader limitRowLength(Reader reader) {
    return new ProxyReader(reader) {
      @Override
      protected void afterRead(int count) {
        charsRead += Math.max(0, count);
        if (charsRead - rowOffset > 2 * BoundedLineReader.MAX_LINE_LENGTH) {
          throw createQuoteError();
        }
      }
    };
  }

  private BadInputException createQuoteError() {
    return createError("a double quote is not closed, or text follows a closing one");
  }

  private BadInputException createError(String message) {
    return new BadInputException(fileName + ":" + rowLineNumber, message);
  }

  private static List<String> parseCells(CSVRecord record) {
    List<String> cells = new ArrayList<>(record.size());
    for (String cell : record.values()) {
      cells.add(cell.isEmpty() ? "" : CsvWriter.unescapeFormula(TableReader.trim(cell)));
    }
    return cells;
  }

  private void processRow(List<String> cells, List<RawRow> batch) {
    if (rowLineNumber == header.line()) {
      parseHeader(cells);
    } else if (rowLineNumber == header.line() + 1 && isUnitsRow(cells)) {
      problems.add(
          fileName + ":" + rowLineNumber,
          "this row contains units, but the column name determines the unit; delete the row");
    } else if (!isIgnorable(cells)) {
      batch.add(new RawRow(rowLineNumber, cells));
      dataRowCount++;
      shortRowCount += cells.size() < columns.size() ? 1 : 0;
    }
  }

  private static boolean isUnitsRow(List<String> cells) {
    return cells.stream().noneMatch(cell -> cell.chars().anyMatch(Character::isDigit))
        && cells.stream().anyMatch(UNIT.asMatchPredicate());
  }

  /** Whether the row is empty, a comment, or a Markdown code fence or table rule. */
  private static boolean isIgnorable(List<String> cells) {
    String first = cells.getFirst();
    if (first.startsWith("#") || first.startsWith("```")) {
      return areEmptyFrom(cells, 1);
    }
    return (first.isEmpty() || first.charAt(0) == '-' || first.charAt(0) == ':')
        && cells.stream().allMatch(MARKDOWN_RULE.asMatchPredicate());
  }

  private void parseHeader(List<String> cells) {
    columns = cells.stream().map(TableReader::normalizeName).toList();
    for (int i = 0; i < columns.size(); i++) {
      String column = columns.get(i);
      // Ignore unnamed and numeric columns: they are exported row indexes or line numbers.
      if (!column.chars().allMatch(Character::isDigit) && columnIndexes.put(column, i) != null) {
        throw createError("the column '" + column + "' appears twice");
      }
    }
    if (columnIndexes.isEmpty() || columnIndexes.size() > MAX_COLUMNS) {
      throw createError(
          "the header has " + columnIndexes.size() + " columns, and the limit is " + MAX_COLUMNS);
    }
    firstNamedIndex = columnIndexes.values().iterator().next();
  }

  /** Editors drop trailing empty cells, so a short last row counts only if no other is short. */
  private void dropTruncatedRow(List<RawRow> batch) {
    boolean endsInShortRow = !batch.isEmpty() && batch.getLast().cells.size() < columns.size();
    if (endsInShortRow && !endsInLineBreak && shortRowCount == 1 && dataRowCount > 1) {
      problems.add(
          ErrorCode.TRUNCATED_ROW,
          fileName + ":" + batch.removeLast().lineNumber,
          "the file ends in the middle of this row; if it is complete, end it with a line break");
    }
  }

  private boolean checkCellCount(RawRow row) {
    boolean isValid = areEmptyFrom(row.cells, columns.size());
    if (!isValid) {
      problems.add(
          fileName + ":" + row.lineNumber,
          "the row has " + row.cells.size() + " cells, but the header has " + columns.size());
    }
    return isValid;
  }

  private boolean repeatsHeader(List<String> cells) {
    // Compare lengths first, to avoid normalizing nearly every row.
    return cells.size() == columns.size()
        && cells.get(firstNamedIndex).length() >= columns.get(firstNamedIndex).length()
        && !Character.isDigit(cells.get(firstNamedIndex).charAt(0))
        && cells.stream().map(TableReader::normalizeName).toList().equals(columns);
  }

  private static boolean areEmptyFrom(List<String> cells, int fromIndex) {
    for (int i = fromIndex; i < cells.size(); i++) {
      if (!cells.get(i).isEmpty()) {
        return false;
      }
    }
    return true;
  }
}
