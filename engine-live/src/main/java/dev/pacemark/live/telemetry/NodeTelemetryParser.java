package dev.pacemark.live.telemetry;

import static java.util.stream.Collectors.toMap;

import dev.pacemark.common.csv.DecimalSeparator;
import dev.pacemark.common.csv.TableRow;
import dev.pacemark.model.metric.HardwareMetric;
import dev.pacemark.model.telemetry.NvidiaSmiParser;
import dev.pacemark.model.telemetry.SeriesKey;
import dev.pacemark.model.telemetry.TelemetryRecorder;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Parses the output of a node's {@code monitor_node} shell function, on one thread. */
public final class NodeTelemetryParser {
  private static final Pattern COUNTER_LINE =
      Pattern.compile(".*/([^/]+)/ports/(\\d+)/\\w+/(\\w+) (\\d+)");

  private static final Map<String, HardwareMetric> RDMA_COUNTERS =
      Map.of(
          "port_xmit_data", HardwareMetric.RDMA_TX_BYTES_PER_S,
          "port_rcv_data", HardwareMetric.RDMA_RX_BYTES_PER_S,
          "port_xmit_packets", HardwareMetric.RDMA_TX_PACKETS_PER_S,
          "port_rcv_packets", HardwareMetric.RDMA_RX_PACKETS_PER_S,
          "port_xmit_wait", HardwareMetric.RDMA_TX_WAIT_TICKS_PER_S,
          "port_xmit_discards", HardwareMetric.RDMA_TX_DISCARDS_PER_S,
          "port_rcv_errors", HardwareMetric.RDMA_RX_ERRORS_PER_S,
          "out_of_sequence", HardwareMetric.RDMA_OUT_OF_SEQUENCE_PER_S,
          "local_ack_timeout_err", HardwareMetric.RDMA_ACK_TIMEOUTS_PER_S,
          "np_ecn_marked_roce_packets", HardwareMetric.RDMA_ECN_MARKS_PER_S);

  /** The counter files to read under each RDMA port. */
  public static final List<String> RDMA_COUNTER_NAMES =
      RDMA_COUNTERS.keySet().stream().sorted().toList();

  /** InfiniBand data counters are in 4-byte words. */
  private static final int WORD_BYTES = 4;

  /** Later columns of /proc/stat (guest time) are already included in the first eight. */
  private static final int CPU_COLUMNS = 8;

  private record CpuTime(double timeS, long busyTicks, long totalTicks) {}

  private final String node;
  private final TelemetryRecorder recorder;
  private final BiConsumer<TelemetrySource, String> onMissing;
  private double minOffsetS = Double.NEGATIVE_INFINITY;
  private double maxOffsetS = Double.POSITIVE_INFINITY;
  private double sampleTimeS;
  private @Nullable CpuTime lastCpu;

  /** {@code onMissing} receives the source and the reason whenever a sample is unavailable. */
  public NodeTelemetryParser(
      String node, TelemetryRecorder recorder, BiConsumer<TelemetrySource, String> onMissing) {
    this.node = node;
    this.recorder = recorder;
    this.onMissing = onMissing;
    recorder.registerNode(node);
  }

  /** Begins a set of counters that were read at {@code nodeS} on the node's clock. */
  public synchronized void beginSample(double sentS, double nodeS, double receivedS) {
    // Each round trip bounds the clock offset. Disjoint bounds mean that a clock has drifted or
    // been set, so the estimate restarts.
    double lowerS = nodeS - receivedS;
    double upperS = nodeS - sentS;
    boolean overlaps = lowerS <= maxOffsetS && upperS >= minOffsetS;
    minOffsetS = overlaps ? Math.max(minOffsetS, lowerS) : lowerS;
    maxOffsetS = overlaps ? Math.min(maxOffsetS, upperS) : upperS;
    sampleTimeS = nodeS - getClockOffsetS();
  }

  /** An unparseable line drops its sample and does not fail the run. */
  public void accept(TelemetrySource source, String text) {
    try {
      switch (source) {
        case GPU -> parseGpu(text);
        case RDMA -> parseRdma(text);
        default -> parseCpu(text);
      }
    } catch (IllegalArgumentException | IndexOutOfBoundsException _) {
      onMissing.accept(source, text.replaceFirst("^([\\d.]+ ){2}", ""));
    }
  }

  /** Format: the node times before and after nvidia-smi ran, then its CSV row. */
  private void parseGpu(String text) {
    String[] parts = text.split(" ", 3);
    double nodeS = (Double.parseDouble(parts[0]) + Double.parseDouble(parts[1])) / 2;
    double timeS = nodeS - getClockOffsetS();
    String[] cells = parts[2].split(",", -1);
    List<String> fields = NvidiaSmiParser.QUERY_FIELDS;
    var cellsByField =
        fields.stream().collect(toMap(name -> name, name -> cells[fields.indexOf(name)].strip()));
    String device = "gpu" + Integer.parseInt(cells[0].strip());
    NvidiaSmiParser.parseMetrics(new TableRow(node, 0, cellsByField, DecimalSeparator.POINT))
        .forEach((metric, value) ->
            recorder.recordGauge(new SeriesKey(node, device, metric.getLabel()), timeS, value));
  }

  private void parseRdma(String text) {
    Matcher matcher = COUNTER_LINE.matcher(text);
    HardwareMetric metric = matcher.matches() ? RDMA_COUNTERS.get(matcher.group(3)) : null;
    if (metric == null) {
      onMissing.accept(TelemetrySource.RDMA, text);
      return;
    }
    String device = matcher.group(1) + ":" + matcher.group(2);
    int scale = matcher.group(3).endsWith("_data") ? WORD_BYTES : 1;
    double total = Double.parseDouble(matcher.group(4)) * scale;
    recorder.recordCounter(new SeriesKey(node, device, metric.getLabel()), sampleTimeS, total);
  }

  private void parseCpu(String text) {
    long[] jiffies =
        Stream.of(text.strip().split(" +")).limit(CPU_COLUMNS).mapToLong(Long::parseLong).toArray();
    long totalTicks = Arrays.stream(jiffies).sum();
    long busyTicks = totalTicks - jiffies[3] - jiffies[4];
    if (lastCpu != null && totalTicks > lastCpu.totalTicks && sampleTimeS > lastCpu.timeS) {
      double busyPct = 100.0 * (busyTicks - lastCpu.busyTicks) / (totalTicks - lastCpu.totalTicks);
      SeriesKey series = new SeriesKey(node, "cpu", HardwareMetric.CPU_UTILIZATION_PCT.getLabel());
      recorder.recordInterval(series, lastCpu.timeS, sampleTimeS, Math.clamp(busyPct, 0, 100));
    }
    lastCpu = new CpuTime(sampleTimeS, busyTicks, totalTicks);
  }

  /** Estimates node time minus local time, as the midpoint of its bounds. */
  public synchronized double getClockOffsetS() {
    return (minOffsetS + maxOffsetS) / 2;
  }

  public synchronized double getClockUncertaintyS() {
    return (maxOffsetS - minOffsetS) / 2;
  }
}
