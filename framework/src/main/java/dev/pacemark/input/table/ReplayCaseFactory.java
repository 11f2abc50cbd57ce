package dev.pacemark.input.table;

import dev.pacemark.common.csv.CsvRow;
import dev.pacemark.common.csv.TableRow;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.CaseTable;
import dev.pacemark.model.load.GroupMembership;
import dev.pacemark.model.load.LoadSpec;
import dev.pacemark.model.load.Trace;
import dev.pacemark.model.load.TraceSource;
import dev.pacemark.model.plan.SeedMixer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.commons.io.FilenameUtils;

/**
 * Creates cases from traces. Results reference the trace file, so that a replay's summary defines
 * the same load when it is rerun or used for calibration.
 */
public final class ReplayCaseFactory {
  static final String FILE_COLUMN = "trace_file";
  private static final String SPEED_COLUMN = "trace_speed";
  static final String DIGEST_COLUMN = "trace_digest";
  private static final String NOTES_COLUMN = "trace_notes";

  private final Path directory;
  private final Map<Path, LoadedTrace> traceCache = new HashMap<>();

  private record LoadedTrace(Trace trace, String digest) {}

  /** Trace paths are resolved against the directory of {@code tableFile}. */
  ReplayCaseFactory(Path tableFile) {
    directory = tableFile.toAbsolutePath().resolveSibling("");
  }

  /** Creates a case per speed, named after {@code file}: {@code chat}, {@code chat_x2}. */
  public static CaseTable createCases(Path file, double... speeds) {
    LoadedTrace loadedTrace = loadTrace(file);
    Trace trace = loadedTrace.trace;
    Optional<Path> path = Optional.of(file.toAbsolutePath().normalize());
    Optional<String> notes = Optional.of(String.join("|", trace.notes()));
    List<CaseSpec> cases = new ArrayList<>();
    for (double speed : speeds) {
      LoadSpec load = trace.withSpeed(speed).toLoad();
      String speedText = SummaryColumns.formatNumber(speed);
      String id =
          FilenameUtils.removeExtension(String.valueOf(file.getFileName()))
                  .replaceAll("^$|\\p{Cntrl}", "_")
              + (speed == 1 ? "" : "_x" + speedText);
      if (cases.stream().anyMatch(spec -> spec.id().equals(id))) {
        throw new BadInputException("the speed " + speedText + " is specified twice");
      }
      var source = new TraceSource(path, speed, loadedTrace.digest, notes);
      cases.add(CaseSpec.of(id, trace.file(), load, GroupMembership.NONE).withTraceSource(source));
    }
    return new CaseTable(cases);
  }

  /** The digest is persisted. It covers only the requests, not the file's formatting. */
  private static LoadedTrace loadTrace(Path file) {
    Trace trace = TraceReader.read(file);
    long digest = 0;
    for (Trace.TraceRequest row : trace.rows()) {
      digest = SeedMixer.derive(digest, Math.round(1000 * row.arrivalMs()));
      digest = SeedMixer.derive(digest, row.inputTokens());
      digest = SeedMixer.derive(digest, row.outputTokens());
      for (int i = 0; i < row.blocks().countBlocks(row.inputTokens()); i++) {
        digest = SeedMixer.derive(digest, row.blocks().getId(i));
      }
    }
    return new LoadedTrace(trace, Long.toUnsignedString(digest, Character.MAX_RADIX));
  }

  /**
   * Keeps the trace reference of {@code probe} only if it differs from {@code base} in speed alone.
   */
  public static CaseSpec updateTraceSource(CaseSpec probe, LoadSpec base) {
    LoadSpec load = probe.load();
    TraceSource source = probe.traceSource();
    if (base.trace().isEmpty()) {
      return probe;
    } else if (load.isOpenLoop()
        && load.requestCount() == base.requestCount()
        && load.burstiness() == 1
        && (source.speed() == 1 || Double.isNaN(source.speed()))) {
      double speed = load.ratePerSecond() / base.ratePerSecond();
      return probe.withTraceSource(
          new TraceSource(source.file(), speed, source.digest(), source.notes()));
    }
    return probe
        .withoutLabels(List.of(FILE_COLUMN, SPEED_COLUMN, DIGEST_COLUMN))
        .withTraceSource(TraceSource.ofNotes(source.notes()));
  }

  /** Formats the cells for which {@code source} has a value. */
  static CsvRow format(TraceSource source) {
    CsvRow row =
        CsvRow.EMPTY
            .with(FILE_COLUMN, source.file().map(Path::toString).orElse(""))
            .with(SPEED_COLUMN, SummaryColumns.formatNumber(source.speed()))
            .with(DIGEST_COLUMN, source.digest())
            .withoutEmptyCells();
    return source.notes().map(notes -> row.with(NOTES_COLUMN, notes)).orElse(row);
  }

  /** Returns the load of a row that references a trace. */
  LoadSpec parseLoad(TableRow row) {
    return getTrace(row).trace.withSpeed(row.getDouble(SPEED_COLUMN).orElse(1)).toLoad();
  }

  /** Like {@link #parseLoad}, but throws if the trace changed after the row was measured. */
  LoadSpec parseRecordedLoad(TableRow row) {
    if (row.has(DIGEST_COLUMN) && !row.getText(DIGEST_COLUMN).equals(getTrace(row).digest)) {
      throw row.createError(FILE_COLUMN, "has changed since this row was measured");
    }
    return parseLoad(row);
  }

  /** Whether {@code row} has a digest and its trace has since changed or become unreadable. */
  boolean isOutdated(TableRow row) {
    return row.has(DIGEST_COLUMN)
        && new ProblemCollector()
            .tryGet("", () -> getTrace(row).digest)
            .filter(row.getText(DIGEST_COLUMN)::equals)
            .isEmpty();
  }

  /** A row that is about to run gets the trace's current digest; a recorded one keeps its own. */
  TraceSource parseSource(TableRow row, boolean isRecorded) {
    if (!row.has(FILE_COLUMN)) {
      return new TraceSource(
          Optional.empty(), Double.NaN, row.getText(DIGEST_COLUMN), Optional.empty());
    }
    // parseLoad rejects an invalid speed wherever the trace is replayed.
    double speed =
        new ProblemCollector()
            .tryGet("", () -> row.getDouble(SPEED_COLUMN).orElse(Double.NaN))
            .orElse(Double.NaN);
    String digest = isRecorded ? row.getText(DIGEST_COLUMN) : getTrace(row).digest;
    return new TraceSource(Optional.of(resolveTraceFile(row)), speed, digest, Optional.empty());
  }

  private LoadedTrace getTrace(TableRow row) {
    return traceCache.computeIfAbsent(resolveTraceFile(row), ReplayCaseFactory::loadTrace);
  }

  /** Returns an absolute path, which stays valid when it is copied to a results directory. */
  private Path resolveTraceFile(TableRow row) {
    return TextFile.resolve(directory, row.getText(FILE_COLUMN)).normalize();
  }
}
