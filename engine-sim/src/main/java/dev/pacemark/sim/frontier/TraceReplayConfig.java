package dev.pacemark.sim.frontier;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.input.table.ReplayCaseFactory;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.CaseTable;
import dev.pacemark.model.load.PromptBlocks;
import dev.pacemark.model.load.Trace;
import dev.pacemark.model.load.Trace.TraceRequest;
import dev.pacemark.model.load.TraceSource;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * Frontier's trace replay settings.
 *
 * @param timeScale multiplies every arrival time; 0 sends all requests at once
 * @param maxTokens the limit on input plus output tokens; longer prompts are truncated
 */
record TraceReplayConfig(
    String path,
    double timeScale,
    double promptScale,
    double outputScale,
    int maxTokens,
    int blockTokens) {
  private static final String PREFIX = "trace_request_generator_config_";

  static TraceReplayConfig parse(FrontierArgs argv) {
    argv.getChoice("request_generator_config_type", "synthetic", "trace_replay");
    argv.require(PREFIX + "trace_file");
    boolean keepsArrivals = argv.isEnabled("offline_use_generated_request_arrivals");
    boolean online =
        argv.getChoice("simulation_mode", "offline", "online", "offline").equals("online");
    double timeScale = argv.getDouble(PREFIX + "time_scale_factor", 1);
    return new TraceReplayConfig(
        argv.getString(PREFIX + "trace_file", ""),
        online || keepsArrivals ? timeScale : 0,
        argv.getDouble(PREFIX + "prefill_scale_factor", 1),
        argv.getDouble(PREFIX + "decode_scale_factor", 1),
        argv.getInt(PREFIX + "max_tokens", 2, 4096),
        SchedulerFlagsTranslator.getBlockTokens(argv));
  }

  /** Reads the cell's single case, which names the trace file only if its rows are unchanged. */
  CaseTable readCase(Path file) {
    CaseTable table = ReplayCaseFactory.createCases(file, 1 / timeScale);
    CaseSpec original = table.getCases().getFirst();
    Trace trace = original.load().trace().orElseThrow();
    Trace transformed = trace.map(row -> transformRow(row, trace.file()));
    if (transformed.equals(trace)) {
      return table;
    }
    long truncated =
        trace.rows().stream()
            .filter(row -> scaleTokens(row.inputTokens(), promptScale) > getMaxInput(row))
            .count();
    String note =
        "prompts were truncated to fit %s tokens: %s of %s"
            .formatted(maxTokens, truncated, trace.rows().size());
    CaseSpec spec =
        CaseSpec.of(
            original.id(), original.location(), transformed.toLoad(), original.membership());
    TraceSource source = TraceSource.ofNotes(truncated == 0 ? Optional.empty() : Optional.of(note));
    return new CaseTable(List.of(spec.withTraceSource(source)));
  }

  private TraceRequest transformRow(TraceRequest row, String file) {
    if (getMaxInput(row) < 1) {
      String limit = "--" + PREFIX + "max_tokens " + maxTokens;
      throw new BadInputException(
          file + ":" + row.line(), "the output length leaves no input tokens within " + limit);
    }
    long[] ids = new long[row.blocks().countBlocks(Integer.MAX_VALUE)];
    Arrays.setAll(ids, row.blocks()::getId);
    return new TraceRequest(
        row.line(),
        row.arrivalMs(),
        Math.min(scaleTokens(row.inputTokens(), promptScale), getMaxInput(row)),
        scaleTokens(row.outputTokens(), outputScale),
        ids.length == 0 ? row.blocks() : new PromptBlocks(blockTokens, ids),
        row.routingHints());
  }

  private int getMaxInput(TraceRequest row) {
    return maxTokens - scaleTokens(row.outputTokens(), outputScale);
  }

  private static int scaleTokens(int tokens, double factor) {
    return Math.max(1, (int) (tokens * factor));
  }
}
