package dev.pacemark.analysis.sweep;

import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.json.JsonObject;

/** Converts another simulator's manifest to a grid. Loaded by {@link java.util.ServiceLoader}. */
public interface ManifestReader {

  /** Adds errors that affect the whole manifest to {@code problems}. */
  SweepGrid read(JsonObject manifest, SweepRequest request, ProblemCollector problems);
}
