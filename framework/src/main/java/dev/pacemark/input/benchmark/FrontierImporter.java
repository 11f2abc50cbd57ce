package dev.pacemark.input.benchmark;

import dev.pacemark.model.load.LoadSpecBuilder.LoadField;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricColumn;
import dev.pacemark.model.result.ResultFlag;
import dev.pacemark.model.result.RunCounter;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Imports Frontier simulator metrics, whose latencies are measured from request arrival. */
final class FrontierImporter {
  static final List<String> COLUMNS =
      List.of(
          "request_id",
          "ttft",
          "request_e2e_time",
          "request_num_prefill_tokens",
          "request_num_decode_tokens");

  private FrontierImporter() {}

  static boolean isSummary(ResultFileRecord metrics) {
    return metrics.has("simulation_metadata") && metrics.has("ttft_statistics");
  }

  static ImportedRunBuilder importSummary(ResultFileRecord metrics) {
    ResultFileRecord totals = metrics.getChild("throughput_metrics");
    double sentCount = metrics.getCount("simulation_metadata/total_requests");
    double completedCount = metrics.getCount("simulation_metadata/completed_requests");
    double outputTokens = totals.getCount("total_decode_tokens_generated");
    double inputTokens = totals.getCount("total_tokens_processed") - outputTokens;
    ImportedRunBuilder run = createRun(metrics);
    if (completedCount < sentCount) {
      run.addNote("Frontier's token totals include the requests that did not complete");
    }
    return run.put(LoadField.REQUESTS, sentCount)
        .put(RunCounter.COMPLETED, completedCount)
        .put(RunCounter.FAILED, sentCount - completedCount)
        .putPositive(LoadField.INPUT, Math.rint(inputTokens / sentCount))
        .putPositive(LoadField.OUTPUT, Math.rint(outputTokens / sentCount))
        .put(RunCounter.INPUT_TOKENS, inputTokens)
        .put(RunCounter.OUTPUT_TOKENS, outputTokens)
        .importCount(RunCounter.PREEMPTIONS, "preemption_statistics/total_preemption_events")
        .putPositive(MetricColumn.DURATION_S, totals.getNumber("total_duration_seconds"))
        .putLatency(LatencyKind.E2E, metrics.getChild("request_e2e_time_statistics"), 1)
        .putLatency(LatencyKind.TTFT, metrics.getChild("ttft_statistics"), 1)
        .putLatency(LatencyKind.TPOT, metrics.getChild("tpot_statistics"), 1);
  }

  static boolean isRequest(ResultFileRecord row) {
    return COLUMNS.stream().allMatch(row.tree()::has);
  }

  /** Request ids are in arrival order. An incomplete request has a row with no latencies. */
  static ImportedRunBuilder importRequests(List<ResultFileRecord> rows) {
    List<ResultFileRecord> sortedRows = new ArrayList<>(rows);
    sortedRows.sort(Comparator.comparingDouble(row -> row.getCount("request_id")));
    RequestAggregator aggregator = new RequestAggregator();
    double arrivalMs = 0;
    for (int i = 0; i < sortedRows.size(); i++) {
      ResultFileRecord row = sortedRows.get(i);
      arrivalMs += i == 0 ? 0 : row.getNumber("request_inter_arrival_delay") * 1000;
      if (row.has("request_e2e_time")) {
        aggregator.add(
            arrivalMs,
            row.getNumber("ttft"),
            row.getNumber("request_e2e_time"),
            row.getCount("request_num_prefill_tokens"),
            row.getCount("request_num_decode_tokens"));
      } else {
        aggregator.addFailure();
      }
    }
    double rate = ImportedRunBuilder.roundEstimate((rows.size() - 1) * 1000 / arrivalMs);
    return aggregator.aggregateInto(createRun(rows.getFirst()).put(LoadField.RATE, rate));
  }

  private static ImportedRunBuilder createRun(ResultFileRecord source) {
    return new ImportedRunBuilder(source, "frontier").markSimulated().addFlag(ResultFlag.ASSUMED);
  }
}
