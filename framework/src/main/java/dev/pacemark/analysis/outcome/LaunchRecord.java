package dev.pacemark.analysis.outcome;

import java.nio.file.Path;
import java.time.Instant;
import java.util.List;

/**
 * One cluster launch, shared by the tests of its deployment.
 *
 * @param files the timeline, followed by the nodes' logs
 */
public record LaunchRecord(
    String deployment, Instant startTime, Instant endTime, List<Path> files) {}
