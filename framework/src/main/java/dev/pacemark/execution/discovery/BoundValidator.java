package dev.pacemark.execution.discovery;

import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.input.config.RunConfig;
import dev.pacemark.input.config.Setting;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.metric.BoundParser;
import dev.pacemark.model.metric.MetricKey;
import dev.pacemark.model.metric.MetricLimit;
import dev.pacemark.model.metric.Tolerance;
import dev.pacemark.model.result.CaseResult;
import dev.pacemark.model.result.RecordedCaseTable;
import dev.pacemark.scenario.Within;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Rejects bounds that apply to no case, because they could never fail. */
public final class BoundValidator {
  private BoundValidator() {}

  /** Validates the bounds in the settings. */
  public static void validateSlo(
      RunConfig config, List<CaseSpec> cases, ProblemCollector problems) {
    validateBounds(
        config.checks().slo(), cases, config.rawSettings().formatName(Setting.SLO), problems);
  }

  /** Adds a problem for each bound whose metric is undefined for all {@code cases}. */
  public static void validateBounds(
      List<? extends MetricLimit> bounds,
      List<CaseSpec> cases,
      String location,
      ProblemCollector problems) {
    for (MetricLimit bound : bounds) {
      MetricKey metric = bound.metricKey();
      if (!cases.isEmpty()
          && cases.stream().noneMatch(spec -> spec.load().supportsMetric(metric))) {
        problems.add(
            location,
            "the bound '" + bound + "' applies to no case, because each has one output token");
      }
    }
  }

  /** Parses {@code @Within} tolerances and validates them against {@code recording}. */
  static List<RecordingTolerance> parseTolerances(
      List<Within> annotations,
      Optional<RecordedCaseTable> recording,
      String location,
      ProblemCollector problems) {
    List<CaseSpec> cases = recording.map(file -> file.table().getCases()).orElse(List.of());
    List<RecordingTolerance> tolerances = new ArrayList<>();
    for (Within within : annotations) {
      Set<String> excludedIds = Set.copyOf(List.of(within.except()));
      if (excludedIds.isEmpty() != within.because().isBlank()) {
        problems.add(
            location,
            "except and because must be set together: the ids of the excluded cases, and the"
                + " reason");
      }
      for (String id : within.except()) {
        if (!cases.isEmpty() && cases.stream().map(CaseSpec::id).noneMatch(id::equals)) {
          problems.add(location, "cannot exclude '" + id + "': the recording has no such case");
        }
      }
      List<String> texts = List.of(within.value());
      for (Tolerance tolerance : problems.parseAll(location, texts, BoundParser::parseTolerance)) {
        tolerances.add(new RecordingTolerance(tolerance, excludedIds, within.because()));
      }
    }
    for (RecordingTolerance within : tolerances) {
      MetricKey metric = within.tolerance().metricKey();
      Stream<CaseResult> results =
          cases.stream().filter(within::appliesTo).map(spec -> recording.get().getResult(spec));
      if (!cases.isEmpty() && results.allMatch(result -> result.getValue(metric).isEmpty())) {
        problems.add(location, within.tolerance().formatUnrecordedError());
      }
    }
    return List.copyOf(tolerances);
  }
}
