package dev.pacemark.sim.cost;

import dev.pacemark.sim.model.Step;

/**
 * A cost model whose decode step time is piecewise linear in the context length. The simulator
 * fast-forwards over decode steps only with such a model, and runs any other one step at a time.
 */
public interface LinearDecodeCost extends CostModel {
  /** The increase in the time of {@code step} when each context grows by one token. */
  default double computeGrowthMs(Step step) {
    return 0;
  }

  /** The number of decode steps, including {@code step}, for which that growth is constant. */
  default int countLinearSteps(Step step) {
    return Integer.MAX_VALUE;
  }
}
