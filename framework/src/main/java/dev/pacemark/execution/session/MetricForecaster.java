package dev.pacemark.execution.session;

import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.execution.discovery.TargetContext;
import dev.pacemark.input.config.RunConfig;
import dev.pacemark.model.deployment.CostModelSource;
import dev.pacemark.model.load.ConcurrentCases;
import dev.pacemark.model.metric.MetricValues;
import dev.pacemark.model.metric.RelativeLimit;
import dev.pacemark.model.result.RepetitionResult;
import dev.pacemark.model.result.ResultFlag;
import dev.pacemark.target.measurement.RepetitionMeasurer;
import dev.pacemark.target.spi.PreparedTarget;
import dev.pacemark.target.spi.ServerLaunchListener;
import dev.pacemark.target.spi.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Predicts a live deployment's metrics from its baseline, or else its calibration. */
final class MetricForecaster {
  /** {@code source} is "baseline" or "calibration". */
  record ExpectedMetrics(MetricValues metrics, String source) {}

  private final TargetContext context;
  private final long seed;
  private final Optional<PreparedTarget> preparedSimulator;
  private @Nullable Target simulator;

  MetricForecaster(TargetContext context, RunConfig config, Console console) {
    this.context = context;
    seed = config.execution().seed();
    CostModelSource costSource = context.deployment().cost();
    ProblemCollector problems = new ProblemCollector();
    preparedSimulator =
        costSource instanceof CostModelSource.Recordings
                || costSource instanceof CostModelSource.SavedCalibration
            ? problems.tryGet("", () -> context.prepareSimulator(config.target()))
            : Optional.empty();
    if (problems.size() > 0) {
      console.printNotice(
          "The calibration cannot set early-abort timeouts: " + problems.toList().getFirst());
    }
  }

  /** Returns one element per case of {@code caseSet}. */
  List<Optional<ExpectedMetrics>> predict(String scenario, ConcurrentCases caseSet) {
    List<Optional<ExpectedMetrics>> baselineMetrics =
        caseSet.cases().stream()
            .map(spec ->
                context.baseline().flatMap(baseline -> baseline.findColdCase(scenario, spec)))
            .map(result ->
                result.map(metrics -> new ExpectedMetrics(metrics, RelativeLimit.BASELINE)))
            .toList();
    if (baselineMetrics.stream().allMatch(Optional::isPresent) || !canSimulate(caseSet)) {
      return baselineMetrics;
    }
    if (simulator == null) {
      simulator = preparedSimulator.orElseThrow().open(ServerLaunchListener.NONE);
    }
    List<RepetitionResult> predictions = RepetitionMeasurer.measure(simulator, caseSet, seed, 1);
    return IntStream.range(0, baselineMetrics.size())
        .mapToObj(i -> baselineMetrics.get(i).or(() -> acceptUnlessMismatched(predictions.get(i))))
        .toList();
  }

  private boolean canSimulate(ConcurrentCases caseSet) {
    return preparedSimulator.isPresent()
        && caseSet.cases().stream()
            .allMatch(caseSpec -> preparedSimulator.get().validateLoad(caseSpec.load()).isEmpty());
  }

  /** Discards a prediction whose calibration was fitted on a different server. */
  private static Optional<ExpectedMetrics> acceptUnlessMismatched(RepetitionResult prediction) {
    return prediction.flags().contains(ResultFlag.MISMATCH)
        ? Optional.empty()
        : Optional.of(new ExpectedMetrics(prediction, "calibration"));
  }
}
