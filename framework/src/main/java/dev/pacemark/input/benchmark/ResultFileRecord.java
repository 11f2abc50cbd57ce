package dev.pacemark.input.benchmark;

import dev.pacemark.common.csv.DecimalSeparator;
import dev.pacemark.common.csv.TableReader;
import dev.pacemark.common.csv.TableRow;
import dev.pacemark.common.json.Json;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * One record of a result file: a JSON object, a table row or a console block. A path joins nested
 * field names with {@code /}. Multiple paths are alternatives from different tool versions; the
 * first one present is used.
 */
record ResultFileRecord(String file, long line, JsonNode tree, DecimalSeparator decimalSeparator) {

  static ResultFileRecord of(TableRow row) {
    return new ResultFileRecord(
        row.file(), row.line(), Json.toTree(row.toMap()), row.decimalSeparator());
  }

  /** Returns the top-level scalar fields, under their normalized names. */
  TableRow toRow() {
    Map<String, String> cells = new LinkedHashMap<>();
    tree.forEachEntry((field, value) -> {
      if (value.isValueNode()) {
        cells.put(
            TableReader.normalizeName(field), value.isNull() ? "" : value.asString("").strip());
      }
    });
    return new TableRow(file, line, cells, decimalSeparator);
  }

  String getLocation() {
    return file + ":" + line;
  }

  ResultFileRecord getChild(String... paths) {
    return withTree(tree.at("/" + selectPath(paths)));
  }

  List<ResultFileRecord> getList(String path) {
    JsonNode array = getChild(path).tree;
    return array.isArray() ? array.valueStream().map(this::withTree).toList() : List.of();
  }

  boolean has(String... paths) {
    return Stream.of(paths).anyMatch(path -> toCell(path, tree.at("/" + path)).has(path));
  }

  String getText(String... paths) {
    return has(paths) ? getChild(paths).tree.asString("") : "";
  }

  /** Returns a non-negative, possibly infinite number; NaN if it is absent. */
  double getNumber(String... paths) {
    String path = selectPath(paths);
    return parseNumber(path, tree.at("/" + path));
  }

  /** Returns a non-negative integer; NaN if it is absent. */
  double getCount(String... paths) {
    String path = selectPath(paths);
    double count = getNumber(path);
    if (!Double.isNaN(count) && (count != Math.rint(count) || count > 1e15)) {
      throw toCell(path, getChild(path).tree).createError(path, "is not a count");
    }
    return count;
  }

  double[] getNumbers(String path) {
    return parseNumbers(path, tree.at("/" + path));
  }

  /** Returns the numbers of the nested array at {@code index} of the array at {@code path}. */
  double[] getNumbers(String path, int index) {
    return parseNumbers(path, tree.at("/" + path).path(index));
  }

  private double[] parseNumbers(String path, JsonNode array) {
    return array.valueStream().mapToDouble(value -> parseNumber(path, value)).toArray();
  }

  private double parseNumber(String path, JsonNode value) {
    double number =
        value.isNumber()
            ? Json.coerceToDouble(value)
            : toCell(path, value).getDouble(path).orElse(Double.NaN);
    if (number < 0) {
      throw toCell(path, value).createError(path, "is negative");
    }
    return number;
  }

  private String selectPath(String... paths) {
    return Stream.of(paths).filter(this::has).findFirst().orElse(paths[0]);
  }

  private TableRow toCell(String path, JsonNode value) {
    String text = value.isContainer() ? "..." : value.asString("").strip();
    return new TableRow(file, line, Map.of(path, text), decimalSeparator);
  }

  private ResultFileRecord withTree(JsonNode node) {
    return new ResultFileRecord(file, line, node, decimalSeparator);
  }
}
