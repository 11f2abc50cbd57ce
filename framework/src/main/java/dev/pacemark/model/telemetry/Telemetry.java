package dev.pacemark.model.telemetry;

import dev.pacemark.common.csv.TimestampCodec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** Samples of multiple series, with timestamps on the client's clock. */
public record Telemetry(List<String> nodes, SortedMap<SeriesKey, SampleBuffer> buffers) {
  public static final Telemetry NONE = new Telemetry(List.of(), new TreeMap<>());

  public boolean isEmpty() {
    return buffers.isEmpty();
  }

  public TelemetrySummary summarize(TimeWindow window) {
    return new TelemetrySummary(
        nodes,
        buffers.entrySet().stream()
            .flatMap(entry -> entry.getValue().summarize(entry.getKey(), window).stream())
            .toList());
  }

  /** Returns {@code metric} for each device that has a sample in {@code window}. */
  public List<TimeSeries> getTimeSeries(String metric, TimeWindow window) {
    return buffers.entrySet().stream()
        .filter(entry -> entry.getKey().toReportedKey().metric().equals(metric))
        .map(entry -> entry.getValue().toTimeSeries(entry.getKey(), window))
        .filter(timeSeries -> !timeSeries.samples().isEmpty())
        .toList();
  }

  /** Returns the interval from each node's first sample to its last. */
  public Map<String, TimeWindow> getNodeTimeRanges() {
    Map<String, TimeWindow> ranges = new TreeMap<>();
    buffers.forEach((series, buffer) -> {
      Instant first = TimestampCodec.fromSeconds(buffer.getTimeSeconds(0));
      Instant last = TimestampCodec.fromSeconds(buffer.getTimeSeconds(buffer.size() - 1));
      ranges.merge(series.node(), new TimeWindow(first, last), TimeWindow::merge);
    });
    return ranges;
  }
}
