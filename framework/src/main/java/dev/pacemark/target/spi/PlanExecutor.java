package dev.pacemark.target.spi;

import dev.pacemark.model.plan.RequestPlan;
import dev.pacemark.model.timing.TimingSink;

/** Produces the timings of a request plan; the framework computes all statistics. */
@FunctionalInterface
public interface PlanExecutor {
  /** Runs the warm-up and then all streams, and writes the measured timings to {@code sink}. */
  PlanExecutionInfo executePlan(RequestPlan plan, TimingSink sink);
}
