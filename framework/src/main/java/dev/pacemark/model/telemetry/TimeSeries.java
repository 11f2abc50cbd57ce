package dev.pacemark.model.telemetry;

import java.util.List;

/** The samples of one series in one window, in time order. Counters are converted to rates. */
public record TimeSeries(SeriesKey series, List<TimeSeries.Sample> samples) {

  /** A value and its time relative to the start of the window. */
  public record Sample(double offsetSeconds, double value) {}
}
