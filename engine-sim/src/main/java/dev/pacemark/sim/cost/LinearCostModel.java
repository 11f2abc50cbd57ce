package dev.pacemark.sim.cost;

import dev.pacemark.model.deployment.CostModelSource;
import dev.pacemark.sim.model.Step;

/** Three user-specified terms, with no padding or other delay, for manual verification. */
public record LinearCostModel(CostModelSource.Linear terms) implements LinearDecodeCost {
  @Override
  public double computeStepMs(Step step) {
    return terms.stepMs()
        + terms.prefillTokenMs() * step.countPrefillTokens()
        + terms.decodeRequestMs() * step.decodeRequests();
  }
}
