package dev.pacemark.testing;

import dev.pacemark.model.plan.Request;
import dev.pacemark.model.plan.RequestPlan;
import dev.pacemark.model.plan.RequestStream;
import dev.pacemark.model.timing.RequestTiming;
import dev.pacemark.model.timing.TimingSink;
import dev.pacemark.model.timing.TokenEvents;
import dev.pacemark.target.spi.PlanExecutionInfo;
import dev.pacemark.target.spi.PlanExecutor;
import java.util.Collections;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/**
 * A fake server with a TTFT of 200 to 400 ms and an inter-token latency of about 20 ms.
 *
 * @param stallStartMs the time at which requests that are decoding stall
 * @param stallDurationMs the duration of the stall
 * @param failureInterval every n-th request fails; 0 disables failures
 * @param failureMessage the error message of a failed request
 */
public record FakeServerTarget(
    double stallStartMs, double stallDurationMs, int failureInterval, String failureMessage)
    implements PlanExecutor {
  public static final FakeServerTarget HEALTHY = new FakeServerTarget(0, 0, 0, "");

  public static FakeServerTarget withStall(double startMs, double durationMs) {
    return new FakeServerTarget(startMs, durationMs, 0, "");
  }

  public static FakeServerTarget withFailures(int interval, String message) {
    return new FakeServerTarget(0, 0, interval, message);
  }

  @Override
  public PlanExecutionInfo executePlan(RequestPlan requestPlan, TimingSink sink) {
    for (RequestStream stream : requestPlan.streams()) {
      PriorityQueue<Double> slotAvailableMs =
          new PriorityQueue<>(Collections.nCopies(stream.concurrency(), 0.0));
      for (Request request : stream.requests()) {
        double sentMs = Math.max(request.arrivalMs(), slotAvailableMs.remove());
        RequestTiming timing =
            simulateRequest(
                request, stream.openLoop() ? request.arrivalMs() : sentMs, sentMs, sink);
        sink.onFinished(timing);
        slotAvailableMs.add(timing.endMs());
      }
    }
    return PlanExecutionInfo.EMPTY;
  }

  private RequestTiming simulateRequest(
      Request request, double scheduledMs, double sentMs, TimingSink sink) {
    SplittableRandom random = new SplittableRandom(request.prompt().seed());
    boolean shouldFail = failureInterval > 0 && request.index() % failureInterval == 0;
    double firstTokenMs = sentMs + 200 + 200 * Math.pow(random.nextDouble(), 3);
    double itlMs = 18 + 4 * random.nextDouble();
    int itlCount = shouldFail ? 0 : request.outputTokens() - 1;
    double endMs = firstTokenMs + itlCount * itlMs;
    double stallDelayMs =
        firstTokenMs <= stallStartMs && stallStartMs < endMs ? stallDurationMs : 0;
    if (itlCount > 0) {
      sink.onTokens(
          request.streamIndex(),
          new TokenEvents(1, 1, itlCount - 1, firstTokenMs + itlMs, itlMs, 0));
      sink.onTokens(
          request.streamIndex(),
          TokenEvents.ofSingle(1, endMs + stallDelayMs, itlMs + stallDelayMs));
    }
    return new RequestTiming(
        request.streamIndex(),
        request.index(),
        scheduledMs,
        sentMs,
        shouldFail ? Double.NaN : firstTokenMs,
        shouldFail ? Double.NaN : firstTokenMs,
        endMs + stallDelayMs,
        itlCount > 0 ? itlMs + stallDelayMs : Double.NaN,
        request.prompt().tokenCount(),
        shouldFail ? 0 : request.outputTokens(),
        0,
        0,
        shouldFail ? new RequestTiming.Failure("rejected", failureMessage) : null);
  }
}
