package dev.pacemark.input.deployment;

import dev.pacemark.common.csv.TableReader;
import dev.pacemark.common.csv.TableRow;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.common.json.Json;
import dev.pacemark.common.json.JsonObject;
import dev.pacemark.common.json.VersionedJsonFile;
import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.TimingCurve;
import dev.pacemark.model.deployment.TimingCurve.SizeUnit;
import dev.pacemark.model.metric.Unit;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads a timing curve from a JSON or CSV file. */
public final class TimingCurveReader {
  /** The operators of vLLM's fused MoE kernel: token shuffling and grouped GEMM. */
  public static final Set<Operator> FUSED_MOE =
      Set.of(Operator.MOE_SHUFFLING, Operator.MOE_GROUPED_GEMM);

  private static final VersionedJsonFile FORMAT = new VersionedJsonFile(1);
  private static final String UNKNOWN_FORMAT =
      """
      unknown format; a curve is either JSON, with milliseconds per call by bytes or tokens,
          {"version": 1, "replaces": ["all_reduce"], "x": "bytes",
           "variants": {"drop_mean": {"tp4": [[4096, 0.012], [33554432, 0.41]]}}}
        or a CSV table with the columns tp, bytes or tokens, and ms:
          tp,bytes,ms
          4,4096,0.012\
      """;

  private TimingCurveReader() {}

  /** Reads the curves in {@code field}: each a path, or an object with file, variant and hash. */
  public static List<TimingCurve> readList(JsonObject json, String field) {
    JsonNode array = json.getNode(field);
    if (!array.isArray()) {
      String message = "'" + field + "' must be a list of curves, as in [\"all-reduce.json\"]";
      throw new BadInputException(json.getLocation(field), message);
    }
    ProblemCollector problems = new ProblemCollector();
    List<TimingCurve> curves = new ArrayList<>();
    for (int i = 0; i < array.size(); i++) {
      int index = i;
      Supplier<TimingCurve> reader =
          array.get(i).isString()
              ? () -> read(json.resolvePath(array.get(index).stringValue()), "", Set.of())
              : () -> readEntry(json.getElement(field, index), problems);
      problems.tryGet(json.getLocation(field), reader).ifPresent(curves::add);
    }
    problems.throwIfAny();
    return List.copyOf(curves);
  }

  private static TimingCurve readEntry(JsonObject entry, ProblemCollector problems) {
    entry.checkFieldNames(List.of("file", "variant", "file_sha256"), problems);
    Path file = entry.resolvePath(entry.getString("file"));
    entry.verifyHash("file_sha256", file);
    return read(file, entry.getString("variant", ""), Set.of());
  }

  /**
   * Reads one variant of a curve.
   *
   * @param variant may be empty if the file has a single variant or one named {@code default}
   * @param tableOperators the operators that a CSV curve replaces; if empty, set by its size unit
   */
  public static TimingCurve read(Path file, String variant, Set<Operator> tableOperators) {
    boolean isJson = TextFile.read(file).matches("(?s)\\s*[{/].*");
    return isJson ? readJson(file, variant) : readTable(file, tableOperators);
  }

  private static TimingCurve readJson(Path file, String requestedVariant) {
    JsonObject json = JsonObject.read(file);
    if (!json.has("variants") || !json.has("replaces") || !json.has("x")) {
      throw new BadInputException(TextFile.formatPath(file), UNKNOWN_FORMAT);
    }
    if (json.has("version")) {
      FORMAT.checkVersion(json.getPositiveInt("version"), json.getLocation("version"));
    }
    ProblemCollector problems = new ProblemCollector();
    Set<Operator> operators = EnumSet.noneOf(Operator.class);
    List<String> names = json.getStrings("replaces");
    problems
        .parseAll(json.getLocation("replaces"), names, TimingCurveReader::parseOperators)
        .forEach(operators::addAll);
    if (names.isEmpty()) {
      problems.add(json.getLocation("replaces"), "the curve replaces no operator");
    }
    var sizeUnit = problems.tryGet(json.getLocation("x"), () -> parseSizeUnit(json.getString("x")));
    String variant = selectVariant(json, requestedVariant);
    JsonObject tpSizes = json.getObject("variants").getObject(variant);
    Map<Integer, NavigableMap<Double, Double>> pointsByTp = new TreeMap<>();
    for (String key : tpSizes.getFieldNames()) {
      problems.tryRun(tpSizes.getLocation(key), () -> addPoints(tpSizes, key, pointsByTp));
    }
    problems.throwIfAny();
    Set<Operator> replaced = Collections.unmodifiableSet(operators);
    return new TimingCurve(file, variant, replaced, sizeUnit.orElseThrow(), Map.copyOf(pointsByTp));
  }

  private static String selectVariant(JsonObject json, String requested) {
    List<String> variants = json.getObject("variants").getFieldNames();
    String defaultName = variants.size() == 1 ? variants.getFirst() : "default";
    String name = requested.isEmpty() ? defaultName : requested;
    if (!variants.contains(name)) {
      String cause =
          requested.isEmpty() ? "name the variant to use" : "there is no variant '" + name + "'";
      throw new BadInputException(
          json.getLocation("variants"), cause + "; the curve has " + variants);
    }
    return name;
  }

  private static void addPoints(
      JsonObject tpSizes, String key, Map<Integer, NavigableMap<Double, Double>> pointsByTp) {
    JsonNode pairs = tpSizes.getNode(key);
    if (!key.matches("(?i)(tp)?[1-9]\\d{0,5}")
        || !pairs.isArray()
        || pairs.isEmpty()
        || !pairs.valueStream().allMatch(TimingCurveReader::isPairOfNumbers)) {
      throw new BadInputException(
          "expected a tensor-parallel size with pairs of size and milliseconds, as in \"tp4\":"
              + " [[4096, 0.012]]");
    }
    int tp = Integer.parseInt(key.replaceAll("\\D", ""));
    var points = pointsByTp.computeIfAbsent(tp, _ -> new TreeMap<>());
    for (JsonNode pair : pairs) {
      addPoint(points, Json.coerceToDouble(pair.get(0)), Json.coerceToDouble(pair.get(1)));
    }
  }

  private static boolean isPairOfNumbers(JsonNode pair) {
    return pair.isArray() && pair.size() == 2 && pair.valueStream().allMatch(JsonNode::isNumber);
  }

  private static TimingCurve readTable(Path file, Set<Operator> operators) {
    ProblemCollector problems = new ProblemCollector();
    List<TableRow> rows = TableReader.read(file, List.of("tp", "ms"), problems);
    Set<String> columns = rows.isEmpty() ? Set.of() : rows.getFirst().getColumns();
    SizeUnit sizeUnit = columns.contains("bytes") ? SizeUnit.BYTES : SizeUnit.TOKENS;
    if (!columns.contains(sizeUnit.getLabel())) {
      problems.add(TextFile.formatPath(file), UNKNOWN_FORMAT);
      problems.throwIfAny();
    }
    Map<Integer, NavigableMap<Double, Double>> pointsByTp = new TreeMap<>();
    rows.forEach(
        row -> problems.tryRun(row.getLocation(), () -> addRow(row, sizeUnit, pointsByTp)));
    problems.throwIfAny();
    Set<Operator> defaults = sizeUnit == SizeUnit.BYTES ? Set.of(Operator.ALL_REDUCE) : FUSED_MOE;
    Set<Operator> replaced = EnumSet.copyOf(operators.isEmpty() ? defaults : operators);
    return new TimingCurve(
        file, "", Collections.unmodifiableSet(replaced), sizeUnit, Map.copyOf(pointsByTp));
  }

  private static void addRow(
      TableRow row, SizeUnit sizeUnit, Map<Integer, NavigableMap<Double, Double>> pointsByTp) {
    int tp = row.getInt("tp").orElseThrow(() -> row.createError("tp", "is empty"));
    addPoint(
        pointsByTp.computeIfAbsent(tp, _ -> new TreeMap<>()),
        row.getDouble(sizeUnit.getLabel()).orElse(Double.NaN),
        row.getDouble("ms").orElse(Double.NaN));
  }

  private static void addPoint(NavigableMap<Double, Double> points, double size, double ms) {
    if (!(Double.isFinite(size) && size >= 0 && Double.isFinite(ms) && ms >= 0)) {
      throw new BadInputException("a point's size and time must be non-negative numbers");
    }
    Double previousMs = points.put(size, ms);
    if (previousMs != null && previousMs != ms) {
      throw new BadInputException(
          "the size " + Unit.formatPlain(size) + " has two different times");
    }
  }

  private static SizeUnit parseSizeUnit(String text) {
    return switch (text.strip().toLowerCase(Locale.ROOT)) {
      case "bytes" -> SizeUnit.BYTES;
      case "tokens" -> SizeUnit.TOKENS;
      default -> throw new BadInputException("'x' must be bytes or tokens, not '" + text + "'");
    };
  }

  private static Set<Operator> parseOperators(String name) {
    if (Set.of("fused_moe", "moe").contains(name)) {
      return FUSED_MOE;
    }
    List<String> labels = Stream.of(Operator.values()).map(Operator::getLabel).toList();
    if (!labels.contains(name)) {
      throw new BadInputException(
          "unknown operator '%s'; the operators are %s, and fused_moe for shuffling plus grouped GEMM"
              .formatted(name, String.join(", ", labels)));
    }
    return Set.of(Operator.valueOf(name.toUpperCase(Locale.ROOT)));
  }
}
