package dev.pacemark.target.spi;

import dev.pacemark.input.config.TargetConfig;
import dev.pacemark.model.deployment.DeploymentSpec;
import java.util.ServiceLoader;

/** The entry point of the live engine. Loaded through {@link ServiceLoader}. */
public interface ServerProvider {

  /**
   * Validates {@code deployment} offline. Called in discovery: must not connect or print.
   *
   * @throws BadInputException with all problems found
   */
  PreparedTarget prepare(DeploymentSpec deployment, TargetConfig config);
}
