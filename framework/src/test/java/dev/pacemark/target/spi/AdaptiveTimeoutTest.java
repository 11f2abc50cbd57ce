package dev.pacemark.target.spi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.input.table.ReplayCaseFactory;
import dev.pacemark.model.load.LengthRange;
import dev.pacemark.model.load.LoadSpec;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.MetricSnapshot;
import dev.pacemark.model.metric.MetricValues;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AdaptiveTimeoutTest {
  private static final LoadSpec LOAD =
      LoadSpec.ofClosedLoop(LengthRange.ofFixed(1000), LengthRange.ofFixed(1001), 1, 1);

  private static AdaptiveTimeout createTimeout(Map<MetricKey, Double> values) {
    return AdaptiveTimeout.of(MetricSnapshot.of(values), LOAD, 5);
  }

  @Test
  void timeoutScalesWithSlowestRequestAndTokenCount() {
    AdaptiveTimeout timeout =
        createTimeout(
            Map.of(
                LatencyKind.TTFT.getMeanKey(),
                1000.0,
                LatencyKind.TTFT.getPercentileKey(99),
                4000.0,
                LatencyKind.TPOT.getMeanKey(),
                30.0));

    assertThat(timeout.computeTimeoutMs(0)).isEqualTo(5 * 4000);
    assertThat(timeout.computeTimeoutMs(100)).isEqualTo(5 * (4000 + 3000) + 34_000);
    assertThat(timeout.computeTimeoutMs(1000)).isEqualTo(5 * 34_000);
  }

  @Test
  void timeoutAllowsForLongestTraceRequest(@TempDir Path directory) throws IOException {
    Path traceFile =
        Files.writeString(
            directory.resolve("trace.csv"),
            "arrived_at,num_prefill_tokens,num_decode_tokens\n"
                + "0,100,10\n".repeat(500)
                + "1,5000,10\n");
    LoadSpec load = ReplayCaseFactory.createCases(traceFile, 1).getCases().get(0).load();
    MetricValues expected = _ -> OptionalDouble.of(1000);

    assertThat(AdaptiveTimeout.of(expected, load, 5).computeTimeoutMs(0)).isEqualTo(5 * 50 * 1000);
  }

  @Test
  void timeoutIsAtLeastTenSeconds() {
    assertThat(createTimeout(Map.of(LatencyKind.E2E.getMeanKey(), 20.0)).computeTimeoutMs(0))
        .isEqualTo(10_000);
  }

  @Test
  void timeoutIsInfiniteWithoutRequestLatencyMetrics() {
    assertThat(createTimeout(Map.of(LatencyKind.TPOT.getMeanKey(), 30.0)).computeTimeoutMs(0))
        .isInfinite();
  }
}
