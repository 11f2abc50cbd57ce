package dev.pacemark.analysis.outcome;

import dev.pacemark.model.result.ServerMetadata;
import java.util.Optional;

/** The environment of a test and of its baseline, including the hardware counters of the case. */
public record TestEnvironments(ServerMetadata current, Optional<ServerMetadata> baseline) {
  public static final TestEnvironments UNKNOWN =
      new TestEnvironments(ServerMetadata.UNKNOWN, Optional.empty());
}
