package dev.pacemark.junit;

import dev.pacemark.execution.task.SessionRunner;
import dev.pacemark.execution.task.TestPlan;
import java.util.Optional;
import org.junit.platform.engine.EngineExecutionListener;
import org.junit.platform.engine.support.hierarchical.EngineExecutionContext;

/**
 * The execution context passed from a descriptor to its children.
 *
 * @param runner empty if the results directory must not be modified
 */
record EngineContext(
    EngineExecutionListener listener, TestPlan plan, Optional<SessionRunner> runner)
    implements EngineExecutionContext {}
