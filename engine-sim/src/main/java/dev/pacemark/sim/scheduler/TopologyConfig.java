package dev.pacemark.sim.scheduler;

import java.util.Optional;

/**
 * The number and arrangement of a deployment's schedulers.
 *
 * @param replicas model replicas, each with its own clock
 * @param ranks schedulers per replica, which step together because they share its experts
 * @param stages pipeline stages, equal to the number of batches in flight
 * @param disaggregation if present, these servers only decode
 */
public record TopologyConfig(
    int replicas,
    int ranks,
    int stages,
    RoutingConfig routing,
    SpeculativeConfig speculation,
    Optional<DisaggregationConfig> disaggregation) {

  /**
   * The prefill servers and the KV transfer from them.
   *
   * @param reservesFirst whether prefill waits until the decode server has reserved memory
   * @param headroomTokens the KV tokens that a decode server keeps free per request
   */
  public record DisaggregationConfig(
      SchedulerConfig prefill,
      boolean reservesFirst,
      int headroomTokens,
      double latencyMs,
      double tokenMs) {}

  /** Whether there is one scheduler, with sequential steps of one token each. */
  public boolean canFastForward() {
    return replicas == 1
        && ranks == 1
        && stages == 1
        && !speculation.isEnabled()
        && disaggregation.isEmpty();
  }

  Optional<ExceededLimit> findExceededPrefillLimit(int promptTokens) {
    if (disaggregation.isEmpty()) {
      return Optional.empty();
    }
    var exceeded = disaggregation.get().prefill.findExceededLimit(promptTokens, 1);
    return exceeded.map(
        limit -> new ExceededLimit(limit.requirement(), limit.flag(), limit.value(), true));
  }
}
