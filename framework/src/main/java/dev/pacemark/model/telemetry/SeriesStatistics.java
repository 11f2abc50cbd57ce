package dev.pacemark.model.telemetry;

import com.fasterxml.jackson.annotation.JsonProperty;

/** The statistics of one series within one window. */
public record SeriesStatistics(
    @JsonProperty("series") SeriesKey series,
    @JsonProperty("mean") double mean,
    @JsonProperty("min") double min,
    @JsonProperty("max") double max,
    @JsonProperty("samples") int sampleCount) {}
