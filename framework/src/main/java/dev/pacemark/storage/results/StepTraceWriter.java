package dev.pacemark.storage.results;

import dev.pacemark.common.csv.CsvColumn;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.AtomicFile;
import dev.pacemark.target.spi.OperatorCost;
import dev.pacemark.target.spi.PlanExecutionInfo;
import dev.pacemark.target.spi.SimulatedTarget;
import dev.pacemark.target.spi.SimulatedTarget.StepGroup;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.commons.io.function.Uncheck;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.json.JsonFactory;

/** Writes each step's requests and per-operator times as CSV and as a Chrome trace. */
public final class StepTraceWriter {
  private static final int MAX_STEPS = 1_000_000;
  private static final int STEP_TRACK = 1;
  private static final int OPERATOR_TRACK = 2;

  private static final List<CsvColumn<StepRow>> STEP_COLUMNS =
      List.of(
          CsvColumn.of("step", StepRow::index),
          CsvColumn.ofDecimal("start_ms", StepRow::startMs),
          CsvColumn.ofDecimal("end_ms", StepRow::endMs),
          CsvColumn.ofDecimal("time_ms", step -> step.endMs - step.startMs),
          CsvColumn.of("request_ids", StepRow::requestIds),
          CsvColumn.of("request_tokens", StepRow::requestTokens));

  private record StepRow(
      int index,
      double startMs,
      double endMs,
      StringJoiner requestIds,
      StringJoiner requestTokens,
      Map<String, Double> operatorMs) {}

  private final List<CsvColumn<StepRow>> columns = new ArrayList<>(STEP_COLUMNS);
  private final Writer table;
  private final JsonGenerator trace;
  private int stepCount;

  private StepTraceWriter(List<String> operators, Writer table, JsonGenerator trace) {
    for (String operator : operators) {
      columns.add(
          CsvColumn.ofDecimal(
              operator + "_ms", step -> step.operatorMs.getOrDefault(operator, Double.NaN)));
    }
    this.table = table;
    this.trace = trace;
  }

  /** Calls {@code run} to simulate, and writes {@code ledger.csv} and {@code ledger.trace.json}. */
  public static PlanExecutionInfo write(
      Path directory,
      List<String> operators,
      Function<Consumer<StepGroup>, PlanExecutionInfo> run) {
    List<PlanExecutionInfo> result = new ArrayList<>();
    AtomicFile.write(
        directory.resolve("ledger.csv"),
        table ->
            AtomicFile.write(
                directory.resolve("ledger.trace.json"),
                out -> {
                  try (JsonGenerator trace =
                      new JsonFactory().createGenerator(ObjectWriteContext.empty(), out)) {
                    result.add(new StepTraceWriter(operators, table, trace).write(run));
                  }
                }));
    return result.getFirst();
  }

  private PlanExecutionInfo write(Function<Consumer<StepGroup>, PlanExecutionInfo> simulation)
      throws IOException {
    table.write(CsvColumn.formatHeader(columns));
    trace
        .writeStartObject()
        .writeNumberProperty("version", 1)
        .writeStringProperty("displayTimeUnit", "ms")
        .writeArrayPropertyStart("traceEvents");
    PlanExecutionInfo execution =
        simulation.apply(steps -> Uncheck.accept(this::writeSteps, steps));
    trace.writeEndArray().writeEndObject();
    return execution;
  }

  private void writeSteps(StepGroup steps) throws IOException {
    if (stepCount + (long) steps.count() > MAX_STEPS) {
      throw new BadInputException(
          "--ledger", "the step trace exceeds " + MAX_STEPS + " steps; use a shorter load");
    }
    StringJoiner ids = new StringJoiner("|");
    StringJoiner tokens = new StringJoiner("|");
    for (SimulatedTarget.ScheduledTokens request : steps.requests()) {
      String stream = request.streamIndex() == 0 ? "" : request.streamIndex() + ":";
      ids.add(stream + request.requestIndex());
      tokens.add(Integer.toString(request.tokenCount()));
    }

    Map<String, Double> operatorMs = new HashMap<>();
    steps.operatorCosts().forEach(cost -> operatorMs.put(cost.operator(), cost.timeMs()));
    for (int i = 0; i < steps.count(); i++) {
      StepRow step =
          new StepRow(
              stepCount++, steps.getEndMs(i), steps.getEndMs(i + 1), ids, tokens, operatorMs);
      table.write(CsvColumn.formatRows(columns, List.of(step)));
      startEvent("step " + step.index, STEP_TRACK, step.startMs, step.endMs)
          .writeObjectPropertyStart("args")
          .writeStringProperty("request_ids", ids.toString())
          .writeStringProperty("request_tokens", tokens.toString())
          .writeEndObject()
          .writeEndObject();
      double startMs = step.startMs;
      for (OperatorCost cost : steps.operatorCosts()) {
        startEvent(cost.operator(), OPERATOR_TRACK, startMs, startMs + cost.timeMs())
            .writeEndObject();
        startMs += cost.timeMs();
      }
    }
  }

  /** Times are whole microseconds, rounded so that adjacent events never overlap. */
  private JsonGenerator startEvent(String name, int track, double startMs, double endMs) {
    return trace
        .writeStartObject()
        .writeStringProperty("name", name)
        .writeStringProperty("ph", "X")
        .writeNumberProperty("pid", 1)
        .writeNumberProperty("tid", track)
        .writeNumberProperty("ts", Math.round(startMs * 1000))
        .writeNumberProperty("dur", Math.round(endMs * 1000) - Math.round(startMs * 1000));
  }
}
