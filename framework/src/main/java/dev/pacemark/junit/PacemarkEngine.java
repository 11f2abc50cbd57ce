package dev.pacemark.junit;

import dev.pacemark.execution.discovery.ScenarioParser;
import dev.pacemark.execution.task.TestPlan;
import dev.pacemark.input.config.RunConfig;
import java.util.Optional;
import org.junit.platform.engine.ConfigurationParameters;
import org.junit.platform.engine.EngineDiscoveryRequest;
import org.junit.platform.engine.ExecutionRequest;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.discovery.EngineDiscoveryRequestResolver;
import org.junit.platform.engine.support.hierarchical.HierarchicalTestEngine;

/** Discovers scenario classes, case tables and traces, and runs them in order. */
public final class PacemarkEngine extends HierarchicalTestEngine<EngineContext> {
  public static final String ID = "pacemark";

  @Override
  public String getId() {
    return ID;
  }

  @Override
  public TestDescriptor discover(EngineDiscoveryRequest request, UniqueId id) {
    ConfigurationParameters parameters = request.getConfigurationParameters();
    RunConfig config = RunConfig.parse(parameters.keySet(), parameters::get);
    RootDescriptor root = new RootDescriptor(id, config);
    ScenarioParser parser = new ScenarioParser(config);
    EngineDiscoveryRequestResolver.<RootDescriptor>builder()
        .addClassContainerSelectorResolver(ScenarioParser::isScenarioClass)
        .addSelectorResolver(
            context -> new ScenarioResolver(root, parser, context.getClassNameFilter()))
        .build()
        .resolve(request, root);
    root.addSelectedCases();
    return root;
  }

  @Override
  protected EngineContext createExecutionContext(ExecutionRequest request) {
    TestPlan plan = ((RootDescriptor) request.getRootTestDescriptor()).createPlan();
    return new EngineContext(request.getEngineExecutionListener(), plan, Optional.empty());
  }
}
