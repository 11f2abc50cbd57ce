package dev.pacemark.junit;

import dev.pacemark.execution.discovery.CaseFilter;
import dev.pacemark.execution.discovery.ScenarioParseResult;
import dev.pacemark.execution.discovery.TestSpec;
import java.util.HashSet;
import java.util.Set;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.TestTag;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.support.descriptor.AbstractTestDescriptor;

/** A scenario method or file that has a case table. */
final class ScenarioDescriptor extends AbstractTestDescriptor {
  private final ScenarioParseResult scenario;
  private final Set<String> requestedIds = new HashSet<>();

  ScenarioDescriptor(UniqueId id, TestSource source, ScenarioParseResult scenario) {
    super(id, scenario.name().getTitle(), source);
    this.scenario = scenario;
  }

  void requestAllCases() {
    scenario.getCases().forEach(caseSpec -> requestedIds.add(caseSpec.id()));
  }

  /** Returns whether {@code caseId} exists. */
  boolean requestCase(String caseId) {
    requestedIds.add(caseId);
    return scenario.getCases().stream().anyMatch(caseSpec -> caseSpec.id().equals(caseId));
  }

  void addCases(CaseFilter filter) {
    for (TestSpec test : filter.selectTests(scenario, requestedIds::contains)) {
      UniqueId id = getUniqueId().append(ScenarioResolver.CASE_SEGMENT, test.getName().caseId());
      addChild(new LeafDescriptor(id, getSource().orElse(null), test));
    }
  }

  @Override
  public Type getType() {
    return Type.CONTAINER;
  }

  @Override
  public Set<TestTag> getTags() {
    return LeafDescriptor.toTestTags(scenario);
  }
}
