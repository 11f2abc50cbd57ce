package dev.pacemark.execution.session;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.GroupMembership;
import dev.pacemark.model.load.LengthRange;
import dev.pacemark.model.load.LoadSpec;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.metric.MetricValues;
import dev.pacemark.target.spi.AdaptiveTimeout;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalDouble;
import org.junit.jupiter.api.Test;

class CanaryProbeTest {
  /** Assumes one prompt length and a prefill time of 0.1 ms per token. */
  private static List<CanaryProbe> createProbes(int inputTokens, int... concurrencies) {
    Map<CaseSpec, MetricValues> expected = new LinkedHashMap<>();
    for (int concurrency : concurrencies) {
      LoadSpec load =
          LoadSpec.ofClosedLoop(
              LengthRange.ofFixed(inputTokens), LengthRange.ofFixed(1), concurrency, concurrency);

      expected.put(
          CaseSpec.of("c" + concurrency, "", load, GroupMembership.NONE),
          metric ->
              metric.equals(LatencyKind.TTFT.getMeanKey())
                  ? OptionalDouble.of(0.1 * inputTokens * (concurrency + 1) / 2)
                  : OptionalDouble.empty());
    }
    return CanaryProbe.createProbes(expected, 10);
  }

  @Test
  void shortPromptBurstTimesOutAtFortyfoldSlowdown() {
    CanaryProbe burst = createProbes(1000, 1, 64).get(0);

    assertThat(burst.load().concurrency()).isEqualTo(6);
    assertThat(burst.timeout().computeTimeoutMs(0))
        .isEqualTo(AdaptiveTimeout.MIN_TIMEOUT_MS)
        .isLessThan(40 * 600);
  }

  @Test
  void burstIsCappedByConcurrencyAndOmittedForLongPrompt() {
    assertThat(createProbes(1000, 1, 3))
        .extracting(probe -> probe.load().requestCount())
        .containsExactly(3, 1);
    assertThat(createProbes(1000, 1))
        .extracting(probe -> probe.load().requestCount())
        .containsExactly(1);
    assertThat(createProbes(32768, 1, 16))
        .extracting(probe -> probe.load().requestCount())
        .containsExactly(1);
  }
}
