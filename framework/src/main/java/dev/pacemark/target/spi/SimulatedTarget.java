package dev.pacemark.target.spi;

import dev.pacemark.model.plan.RequestPlan;
import dev.pacemark.model.timing.TimingSink;
import java.util.List;
import java.util.function.Consumer;

/** A simulator, which can report each of its steps. */
public non-sealed interface SimulatedTarget extends Target {

  int getGpuCount();

  /** Returns the operator names that can occur in its steps' costs. */
  List<String> getOperators();

  /** Executes {@code plan}, and passes every measured step to {@code listener}, in order. */
  PlanExecutionInfo executePlan(RequestPlan plan, TimingSink sink, Consumer<StepGroup> listener);

  /** Returns an executor that omits the warnings, which require additional simulations. */
  PlanExecutor withoutWarnings();

  /** Whether {@code calibrationSample} was in the training data of the step-time model. */
  boolean wasFittedOn(CalibrationSample calibrationSample);

  /** One step, or consecutive steps that decode the same requests. Valid only in the callback. */
  interface StepGroup {
    int count();

    /** Returns the end time of the 1-based {@code step}; for 0, the start of the first step. */
    double getEndMs(int step);

    /** The per-operator times of each step; empty if the cost model has no operators. */
    List<OperatorCost> operatorCosts();

    List<ScheduledTokens> requests();
  }

  /** The number of tokens that a step computes for one request. */
  record ScheduledTokens(int streamIndex, int requestIndex, int tokenCount) {}
}
