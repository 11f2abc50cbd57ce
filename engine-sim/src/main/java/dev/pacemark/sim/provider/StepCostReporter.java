package dev.pacemark.sim.provider;

import dev.pacemark.model.plan.Request;
import dev.pacemark.model.result.ResultFlag;
import dev.pacemark.sim.cost.CostModel;
import dev.pacemark.sim.engine.executor.StepEndTimes;
import dev.pacemark.sim.engine.executor.StepLogger;
import dev.pacemark.sim.model.Step;
import dev.pacemark.target.spi.OperatorCost;
import dev.pacemark.target.spi.SimulatedTarget.ScheduledTokens;
import dev.pacemark.target.spi.SimulatedTarget.StepGroup;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Forwards steps to the framework, with their per-operator costs.
 *
 * @param warnings collects the warnings of those costs
 */
record StepCostReporter(
    CostModel cost, CostModel prefillCost, Set<ResultFlag> warnings, Consumer<StepGroup> consumer)
    implements StepLogger {

  @Override
  public void logSteps(
      Step firstStep, int stepCount, StepEndTimes times, Supplier<List<Request>> requests) {
    List<OperatorCost> costs = cost.computeOperatorCosts(firstStep);
    for (int i = 0; i < costs.size(); i++) {
      warnings.addAll(costs.get(i).getFlags());
    }
    consumer.accept(new ReportedSteps(firstStep, stepCount, times, costs, requests));
  }

  @Override
  public StepLogger forReplica(boolean prefillOnly, int replicaIndex) {
    return prefillOnly ? new StepCostReporter(prefillCost, prefillCost, warnings, consumer) : this;
  }

  private record ReportedSteps(
      Step firstStep,
      int count,
      StepEndTimes times,
      List<OperatorCost> operatorCosts,
      Supplier<List<Request>> requestSupplier)
      implements StepGroup {

    @Override
    public double getEndMs(int step) {
      return times.getEndMs(step);
    }

    @Override
    public List<ScheduledTokens> requests() {
      List<Request> requests = requestSupplier.get();
      List<Step.Chunk> chunks = firstStep.chunks();
      return IntStream.range(0, requests.size())
          .mapToObj(i ->
              new ScheduledTokens(
                  requests.get(i).streamIndex(),
                  requests.get(i).index(),
                  i < chunks.size() ? chunks.get(i).tokens() : firstStep.verifiedTokens()))
          .toList();
    }
  }
}
