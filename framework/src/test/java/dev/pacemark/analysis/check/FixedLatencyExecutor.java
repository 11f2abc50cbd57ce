package dev.pacemark.analysis.check;

import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.ConcurrentCases;
import dev.pacemark.model.load.GroupMembership;
import dev.pacemark.model.load.LoadSpec;
import dev.pacemark.model.plan.RequestPlan;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.model.result.RepetitionResult;
import dev.pacemark.model.timing.RequestTiming;
import dev.pacemark.model.timing.TimingSink;
import dev.pacemark.target.measurement.RepetitionMeasurer;
import dev.pacemark.target.spi.PlanExecutionInfo;
import dev.pacemark.target.spi.PlanExecutor;
import dev.pacemark.workload.Workload;
import java.util.ArrayList;
import java.util.List;

/**
 * Gives every request the same TTFT and one output token, and fails the first {@code failureCount}.
 */
record FixedLatencyExecutor(double ttftMs, int failureCount, PlanExecutionInfo execution)
    implements PlanExecutor {
  static final int REQUEST_COUNT = 10;

  /** Measures one repetition for each of {@code ttftsMs}. */
  static CaseResult measure(double... ttftsMs) {
    return measure(0, PlanExecutionInfo.EMPTY, ttftsMs);
  }

  static CaseResult measure(int failureCount, PlanExecutionInfo execution, double... ttftsMs) {
    LoadSpec load =
        Workload.tokens(16, 1)
            .concurrency(REQUEST_COUNT)
            .requests(REQUEST_COUNT)
            .toTraffic()
            .streams()
            .getFirst()
            .load();
    ConcurrentCases cases =
        new ConcurrentCases(List.of(CaseSpec.of("a", "", load, GroupMembership.NONE)));
    List<RepetitionResult> repetitions = new ArrayList<>();
    for (double ttftMs : ttftsMs) {
      PlanExecutor target = new FixedLatencyExecutor(ttftMs, failureCount, execution);
      repetitions.addAll(RepetitionMeasurer.measure(target, cases, 1, repetitions.size() + 1));
    }
    return CaseResult.ofMeasured(repetitions);
  }

  @Override
  public PlanExecutionInfo executePlan(RequestPlan plan, TimingSink sink) {
    for (int index = 0; index < REQUEST_COUNT; index++) {
      RequestTiming timing =
          new RequestTiming(0, index, 0, 0, ttftMs, ttftMs, ttftMs, Double.NaN, 16, 1, 0, 0, null);
      sink.onFinished(
          index < failureCount
              ? timing.withFailure(new RequestTiming.Failure("rejected", "HTTP 429"))
              : timing);
    }
    return execution;
  }
}
