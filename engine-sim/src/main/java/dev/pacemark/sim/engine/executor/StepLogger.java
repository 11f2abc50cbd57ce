package dev.pacemark.sim.engine.executor;

import dev.pacemark.model.plan.Request;
import dev.pacemark.sim.model.Step;
import java.util.List;
import java.util.function.Supplier;

/** Receives each measured step once, in order; a cost model may see a step many times. */
@FunctionalInterface
public interface StepLogger {
  StepLogger NONE = (_, _, _, _) -> {};

  /**
   * Called when a step, or a run of decode steps of the same requests, is scheduled.
   *
   * @param requests the requests of the step's chunks in order, then the decoding requests. Valid
   *     only during this call
   */
  void logSteps(
      Step firstStep, int stepCount, StepEndTimes times, Supplier<List<Request>> requests);

  /** The logger for one replica. Steps of different replicas, or of a pipeline, overlap in time. */
  default StepLogger forReplica(boolean prefillOnly, int replicaIndex) {
    return this;
  }
}
