package dev.pacemark.junit;

import static java.util.stream.Collectors.toSet;

import dev.pacemark.analysis.outcome.KeyMetric;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.execution.discovery.ScenarioParseResult;
import dev.pacemark.execution.discovery.TestSpec;
import dev.pacemark.execution.session.JunitTestResult;
import dev.pacemark.execution.task.TestPlan;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.model.result.TestName;
import java.util.LinkedHashMap;
import java.util.Set;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.jspecify.annotations.Nullable;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.TestTag;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.reporting.ReportEntry;
import org.junit.platform.engine.support.descriptor.AbstractTestDescriptor;
import org.junit.platform.engine.support.hierarchical.Node;

/** One test of the {@link TestPlan}. */
final class LeafDescriptor extends AbstractTestDescriptor implements Node<EngineContext> {
  private final TestSpec test;

  LeafDescriptor(UniqueId id, @Nullable TestSource source, TestSpec test) {
    super(id, test.caseSpec().map(CaseSpec::id).orElse(test.getName().getTitle()), source);
    this.test = test;
  }

  static Set<TestTag> toTestTags(ScenarioParseResult scenario) {
    return scenario.tags().stream().map(TestTag::create).collect(toSet());
  }

  TestSpec getTest() {
    return test;
  }

  @Override
  public SkipResult shouldBeSkipped(EngineContext context) {
    TestPlan plan = context.plan();
    return plan.findSkipReason(test)
        .or(() -> context.runner().flatMap(runner -> plan.scheduleTest(runner.getSession(), test)))
        .map(SkipResult::skip)
        .orElse(SkipResult.doNotSkip());
  }

  @Override
  public EngineContext execute(EngineContext context, DynamicTestExecutor unused) {
    if (context.runner().isEmpty()) {
      BadInputException badInput = new BadInputException(context.plan().getProblems(test));
      badInput.setStackTrace(new StackTraceElement[0]);
      throw badInput;
    }
    JunitTestResult result = context.plan().runTest(context.runner().get().getSession(), test);
    result.outcome().checkGroups().stream()
        .flatMap(group -> group.run().stream())
        .forEach(run -> context.listener().reportingEntryPublished(this, createReportEntry(run)));
    result.failure().ifPresent(ExceptionUtils::rethrow);
    return context;
  }

  private static ReportEntry createReportEntry(CaseResult run) {
    var values = new LinkedHashMap<String, String>();
    KeyMetric.ALL.forEach(
        metric -> metric.format(run).ifPresent(text -> values.put(metric.name(), text)));
    return ReportEntry.from(values);
  }

  @Override
  public Type getType() {
    return Type.TEST;
  }

  /** JUnit's tag filters only inspect leaves, so each has its scenario's tags. */
  @Override
  public Set<TestTag> getTags() {
    return toTestTags(test.scenario());
  }

  /** Includes the method name, which Surefire's XML would otherwise omit. */
  @Override
  public String getLegacyReportingName() {
    TestName name = test.getName();
    return name.caseId().isEmpty() ? name.getTitle() : name.scenario() + "[" + name.caseId() + "]";
  }
}
