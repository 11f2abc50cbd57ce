package dev.pacemark.metric;

import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.RunMetric;
import dev.pacemark.model.metric.Unit;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;

/**
 * The metrics of a run, for static import. Definitions match SGLang's benchmark client. All except
 * the error metrics count successful requests only.
 *
 * <pre>{@code
 * assertThat(run).meets(TTFT.p95().atMost(ofSeconds(8)), OUTPUT_THROUGHPUT.atLeast(400));
 * }</pre>
 */
public final class Metrics {
  /** Time to first token: from sending a request to its first token. */
  public static final Latency TTFT = new Latency(LatencyKind.TTFT);

  /** Time to first non-reasoning token. Equals {@link #TTFT} if no reasoning is streamed. */
  public static final Latency TTFA = new Latency(LatencyKind.TTFA);

  /** Time per output token after the first: one sample per request with two or more tokens. */
  public static final Latency TPOT = new Latency(LatencyKind.TPOT);

  /** Inter-token latency: one sample per pair of consecutive tokens of a request. */
  public static final Latency ITL = new Latency(LatencyKind.ITL);

  /** End-to-end latency: from sending a request to its last token. */
  public static final Latency E2E = new Latency(LatencyKind.E2E);

  /** From a request's scheduled time to its send time. A concurrency limit can increase it. */
  public static final Latency WAIT = new Latency(LatencyKind.WAIT);

  /** {@link #WAIT} plus {@link #E2E}: from a request's scheduled time to its last token. */
  public static final Latency RESPONSE = new Latency(LatencyKind.RESPONSE);

  /** From the first send to the end of the last request, without warm-up. */
  public static final Metric<Duration> DURATION = Metric.ofTime(RunMetric.DURATION);

  /** Completed requests per second. */
  public static final Metric<Number> REQUEST_THROUGHPUT =
      Metric.ofNumber(RunMetric.REQUEST_THROUGHPUT);

  /** Prompt tokens per second. */
  public static final Metric<Number> INPUT_THROUGHPUT = Metric.ofNumber(RunMetric.INPUT_THROUGHPUT);

  /** Generated tokens per second. */
  public static final Metric<Number> OUTPUT_THROUGHPUT =
      Metric.ofNumber(RunMetric.OUTPUT_THROUGHPUT);

  /** Prompt and generated tokens per second. */
  public static final Metric<Number> TOTAL_THROUGHPUT = Metric.ofNumber(RunMetric.TOTAL_THROUGHPUT);

  /** The number of failed requests. Without an upper bound on it or its rate, it must be 0. */
  public static final Metric<Number> ERRORS = Metric.ofNumber(RunMetric.ERRORS);

  /** Failed requests as a percentage of all requests, from 0 to 100. */
  public static final Metric<Number> ERROR_PERCENT = Metric.ofNumber(RunMetric.ERROR_PERCENT);

  /** The maximum number of requests in flight at the same time. */
  public static final Metric<Number> PEAK_CONCURRENCY = Metric.ofNumber(RunMetric.PEAK_CONCURRENCY);

  /** The number of times that the server preempted a running request to free KV cache. */
  public static final Metric<Number> PREEMPTIONS = Metric.ofNumber(RunMetric.PREEMPTIONS);

  private Metrics() {}

  /**
   * A cluster telemetry metric, by its {@code name} in {@code attribution.csv}.
   *
   * <pre>{@code
   * sensor("gpu.power_w").max().atMost(600)
   * }</pre>
   */
  public static Sensor sensor(String name) {
    return new Sensor(name);
  }

  /**
   * Requests per second that completed within all {@code limits}.
   *
   * <pre>{@code
   * goodput(Map.of(TTFT, ofMillis(500), TPOT, ofMillis(50))).atLeast(2)
   * }</pre>
   *
   * @param limits one or more per-request limits, for any latency except {@link #ITL}
   */
  public static Metric<Number> goodput(Map<Latency, Duration> limits) {
    Map<LatencyKind, Double> limitsMs = new EnumMap<>(LatencyKind.class);
    limits.forEach((latency, limit) -> limitsMs.put(latency.getKind(), Unit.toMillis(limit)));
    return Metric.ofNumber(new MetricKey.Goodput(limitsMs));
  }
}
