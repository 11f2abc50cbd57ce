package dev.pacemark.analysis.outcome;

import dev.pacemark.analysis.calibration.AccuracyReport;
import dev.pacemark.analysis.capacity.CapacityResult;
import dev.pacemark.analysis.check.CheckGroup;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.model.result.RepetitionResult;
import dev.pacemark.model.result.TargetKind;
import dev.pacemark.model.result.TestName;
import dev.pacemark.model.result.Verdict;
import java.time.Instant;
import java.util.List;
import java.util.Set;

/**
 * The result of a finished test. Its strings come from users and servers: escape them.
 *
 * @param skipped whether the test was reported to JUnit as aborted, regardless of its verdict
 * @param timedOut whether an adaptive timeout ended it early
 * @param message the test's message, with the rerun command if it did not pass
 * @param stackTrace empty unless the scenario's own code threw
 * @param parameters the target, the deployment, the seed and the case's load
 * @param checkGroups the checks by subject; every run has a group, even with no checks
 * @param savedRepetitions the repetitions that the test saved in {@code summary.csv}
 * @param recordedCases the cases that were evaluated from a file, without a run
 */
public record TestOutcome(
    TestName name,
    Set<String> tags,
    String stage,
    TargetKind target,
    String deployment,
    Verdict verdict,
    boolean skipped,
    boolean timedOut,
    String message,
    String stackTrace,
    Instant startTime,
    Instant endTime,
    List<TestParameter> parameters,
    List<CheckGroup> checkGroups,
    List<RepetitionResult> savedRepetitions,
    List<AccuracyReport> accuracyReports,
    List<CapacityResult> capacityResults,
    List<CaseResult> recordedCases,
    TestEnvironments environments,
    List<ReportAttachment> attachments) {

  /** A named value that the report lists for the test. */
  public record TestParameter(String name, String value) {}
}
