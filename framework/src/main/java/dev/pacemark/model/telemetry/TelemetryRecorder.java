package dev.pacemark.model.telemetry;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.hipparchus.util.ResizableDoubleArray;

/** Collects samples in primitive arrays. Times are epoch seconds. Thread-safe. */
public final class TelemetryRecorder {
  private static final class SampleColumns {
    final ResizableDoubleArray times = new ResizableDoubleArray();
    final ResizableDoubleArray values = new ResizableDoubleArray();
    final ResizableDoubleArray intervals = new ResizableDoubleArray();

    SampleBuffer toBuffer() {
      return new SampleBuffer(times.getElements(), values.getElements(), intervals.getElements());
    }
  }

  private record CounterSample(double timeSeconds, double total) {}

  private final Map<SeriesKey, SampleColumns> columns = new HashMap<>();
  private final Map<SeriesKey, CounterSample> lastCounters = new HashMap<>();
  private final Set<String> nodes = new TreeSet<>();

  /** After this call, a hardware metric is undefined unless {@code node} has samples of it. */
  public synchronized void registerNode(String node) {
    nodes.add(node);
  }

  public void recordGauge(SeriesKey series, double timeSeconds, double value) {
    addSample(series, timeSeconds, value, 0);
  }

  /** Records a {@code value} that covers the whole interval. */
  public void recordInterval(SeriesKey series, double fromSeconds, double toSeconds, double value) {
    addSample(series, (fromSeconds + toSeconds) / 2, value, toSeconds - fromSeconds);
  }

  /** Records the counter's rate since its previous {@code total}; a decrease is a reset. */
  public synchronized void recordCounter(SeriesKey rateKey, double timeSeconds, double total) {
    CounterSample previous = lastCounters.put(rateKey, new CounterSample(timeSeconds, total));
    if (previous != null && timeSeconds > previous.timeSeconds && total >= previous.total) {
      double rate = (total - previous.total) / (timeSeconds - previous.timeSeconds);
      recordInterval(rateKey, previous.timeSeconds, timeSeconds, rate);
    }
  }

  public synchronized void addSample(
      SeriesKey series, double timeSeconds, double value, double intervalSeconds) {
    SampleColumns samples = columns.computeIfAbsent(series, _ -> new SampleColumns());
    samples.times.addElement(timeSeconds);
    samples.values.addElement(value);
    samples.intervals.addElement(intervalSeconds);
  }

  /** Removes and returns the samples collected since the previous call. */
  public synchronized Telemetry drain() {
    SortedMap<SeriesKey, SampleBuffer> buffers = new TreeMap<>();
    // Remove each series as it is copied, so that only one is in memory twice.
    for (SeriesKey series : List.copyOf(columns.keySet())) {
      buffers.put(series, requireNonNull(columns.remove(series)).toBuffer());
    }
    return new Telemetry(List.copyOf(nodes), buffers);
  }
}
