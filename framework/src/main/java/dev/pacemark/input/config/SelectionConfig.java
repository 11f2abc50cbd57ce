package dev.pacemark.input.config;

import java.util.List;
import java.util.Optional;

/**
 * The cases to run.
 *
 * @param speed the trace replay speed; if present, a selected file is read as a trace
 * @param contextLength the number of tokens that the built-in cases must fit in
 */
public record SelectionConfig(
    List<String> casePatterns,
    Shard shard,
    Optional<Double> speed,
    Optional<Integer> contextLength) {}
