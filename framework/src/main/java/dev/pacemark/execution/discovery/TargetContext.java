package dev.pacemark.execution.discovery;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.input.config.CheckConfig;
import dev.pacemark.input.config.RunConfig;
import dev.pacemark.input.config.Setting;
import dev.pacemark.input.config.TargetConfig;
import dev.pacemark.input.deployment.DeploymentFile;
import dev.pacemark.model.deployment.CostModelSource;
import dev.pacemark.model.deployment.DeploymentSpec;
import dev.pacemark.model.load.LoadSpec;
import dev.pacemark.target.spi.PreparedTarget;
import dev.pacemark.target.spi.ServerLaunchListener;
import dev.pacemark.target.spi.Target;
import java.nio.file.Path;
import java.util.Optional;

/** A deployment with its prepared target and optional baseline. */
public record TargetContext(
    DeploymentSpec deployment, PreparedTarget target, Optional<DeploymentBaseline> baseline) {

  /** Reads and validates a deployment offline. {@code file} is optional for a live target. */
  public static TargetContext prepare(Optional<Path> file, RunConfig config) {
    if (file.isEmpty() && config.execution().isSimulated()) {
      throw createNoTargetError();
    }
    if (!config.execution().isSimulated()
        && config.target().url().isEmpty()
        && config.target().cluster().isEmpty()) {
      throw new BadInputException(config.problems());
    }
    Optional<CostModelSource> calibration =
        config.target().calibration().map(CostModelSource.SavedCalibration::new);
    DeploymentSpec deployment =
        file.map(path -> DeploymentFile.read(path.toAbsolutePath().normalize(), calibration))
            .orElseGet(DeploymentSpec::createPlaceholder);
    ProblemCollector problems = new ProblemCollector();
    Optional<PreparedTarget> target =
        problems.tryGet("", () -> ProviderLoader.prepareTarget(deployment, config));
    CheckConfig checks = config.checks();
    Optional<DeploymentBaseline> baseline =
        checks
            .baseline()
            .flatMap(path ->
                problems.tryGet("", () -> DeploymentBaseline.read(path, deployment, config, true)));
    if (!checks.tolerances().isEmpty() && !checks.hasBaselineSetting()) {
      problems.add(
          config.rawSettings().formatName(Setting.WITHIN), "requires a baseline, but none is set");
    }
    problems.throwIfAny();
    return new TargetContext(deployment, target.orElseThrow(), baseline);
  }

  /** Returns a copy that reuses {@code openTarget} instead of connecting again. */
  public TargetContext withOpenTarget(Target openTarget) {
    return new TargetContext(
        deployment,
        new PreparedTarget() {
          @Override
          public Optional<String> validateLoad(LoadSpec load) {
            return target.validateLoad(load);
          }

          @Override
          public Target open(ServerLaunchListener serverLaunchLog) {
            return openTarget;
          }
        },
        baseline);
  }

  /** For sweep-only scenarios, where each cell has its own deployment. */
  static TargetContext withoutDeployment() {
    return new TargetContext(
        DeploymentSpec.createPlaceholder().withName(""),
        new PreparedTarget() {
          @Override
          public Optional<String> validateLoad(LoadSpec load) {
            throw createNoTargetError();
          }

          @Override
          public Target open(ServerLaunchListener serverLaunchLog) {
            throw createNoTargetError();
          }
        },
        Optional.empty());
  }

  /** Returns the deployment; throws if the scenario was parsed as sweep-only. */
  public DeploymentSpec requireDeployment() {
    if (deployment.name().isEmpty()) {
      throw createNoTargetError();
    }
    return deployment;
  }

  private static BadInputException createNoTargetError() {
    return new BadInputException(
        "no target is set: give a deployment to simulate, or a server's url");
  }

  /** Prepares the deployment on the simulator, regardless of the run's target. */
  public PreparedTarget prepareSimulator(TargetConfig config) {
    return ProviderLoader.loadSimulator().prepare(deployment, config);
  }
}
