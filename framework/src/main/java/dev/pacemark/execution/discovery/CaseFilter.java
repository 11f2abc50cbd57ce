package dev.pacemark.execution.discovery;

import static java.util.stream.Collectors.toSet;
import static org.apache.commons.io.FilenameUtils.wildcardMatch;

import dev.pacemark.common.error.Problem;
import dev.pacemark.input.config.Setting;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.CaseTable;
import dev.pacemark.model.result.TestName;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Selects tests by the {@code pacemark.case} patterns. Only {@code *} and {@code ?} are wildcards;
 * brackets are literal.
 */
public record CaseFilter(List<String> patterns) {
  /** Returns the tests that match and whose case ids are requested, with their groups, in order. */
  public List<TestSpec> selectTests(ScenarioParseResult scenario, Predicate<String> isRequested) {
    if (scenario.getCases().isEmpty()) {
      return Stream.of(new TestSpec(scenario, Optional.empty())).filter(this::matches).toList();
    }
    CaseTable table = scenario.spec().flatMap(ScenarioSpec::table).orElseThrow();
    Set<String> selectedIds =
        table.getCases().stream()
            .filter(
                spec -> isRequested.test(spec.id()) && matches(scenario.name().withCase(spec.id())))
            .flatMap(spec -> table.getGroup(spec).stream())
            .map(CaseSpec::id)
            .collect(toSet());
    return table.getCases().stream()
        .filter(spec -> selectedIds.contains(spec.id()))
        .map(spec -> new TestSpec(scenario, Optional.of(spec)))
        .toList();
  }

  /** Returns a failing test with {@code tags} if a pattern matches none of {@code tests}. */
  public Optional<TestSpec> createUnmatchedTest(
      List<TestSpec> tests, Set<String> tags, Setting.Syntax syntax) {
    List<String> unmatchedPatterns =
        patterns.stream()
            .filter(pattern -> tests.stream().noneMatch(new CaseFilter(List.of(pattern))::matches))
            .toList();
    if (unmatchedPatterns.isEmpty()) {
      return Optional.empty();
    }
    String message = "no case matches '" + String.join("|", unmatchedPatterns) + "'";
    Problem problem = new Problem(syntax.formatName(Setting.CASE), message);
    TestName name = new TestName("selection", "", "");
    var scenario = new ScenarioParseResult(name, tags, Optional.empty(), List.of(problem));
    return Optional.of(new TestSpec(scenario, Optional.empty()));
  }

  /** Whether a pattern matches the test's selector, scenario, class or case id. */
  public boolean matches(TestName test) {
    String qualifiedId = test.scenario() + "[" + test.caseId() + "]";
    return patterns.isEmpty()
        || Stream.of(
                test.toSelector(),
                test.withCase("").toSelector(),
                test.suite(),
                test.scenario(),
                qualifiedId,
                test.caseId())
            .filter(name -> !name.isEmpty())
            .anyMatch(name -> patterns.stream().anyMatch(pattern -> wildcardMatch(name, pattern)));
  }

  /** The cases of an invalid scenario are unknown, so a pattern that could match one selects it. */
  private boolean matches(TestSpec test) {
    String selector = test.getName().toSelector();
    Predicate<String> couldMatch =
        pattern ->
            !pattern.contains("#") || wildcardMatch(selector, pattern.replaceFirst("\\[.*", ""));
    return matches(test.getName()) || (test.isInvalid() && patterns.stream().anyMatch(couldMatch));
  }
}
