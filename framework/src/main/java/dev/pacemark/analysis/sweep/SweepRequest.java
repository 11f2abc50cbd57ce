package dev.pacemark.analysis.sweep;

import dev.pacemark.model.deployment.PathMapping;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;

/**
 * The user's options for a sweep.
 *
 * @param modes empty to use the modes specified in the file
 * @param cellFilter selects cells by name
 * @param objective takes precedence over the file's objective
 */
public record SweepRequest(
    Path file,
    PathMapping pathMapping,
    List<String> modes,
    Predicate<String> cellFilter,
    SweepObjective objective) {}
