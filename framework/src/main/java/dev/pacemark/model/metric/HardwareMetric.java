package dev.pacemark.model.metric;

import dev.pacemark.common.error.BadInputException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Metrics sampled on a node. Each name ends in its unit; counters are named as rates. */
public enum HardwareMetric {
  GPU_UTILIZATION_PCT,
  GPU_MEMORY_UTILIZATION_PCT,
  GPU_MEMORY_USED_MIB,
  GPU_POWER_W,
  GPU_SM_CLOCK_MHZ,
  GPU_MEMORY_CLOCK_MHZ,
  GPU_TEMPERATURE_C,
  GPU_THROTTLED_PCT,
  GPU_POWER_THROTTLED_PCT,
  GPU_THERMAL_THROTTLED_PCT,
  GPU_HARDWARE_THROTTLED_PCT,
  RDMA_TX_BYTES_PER_S,
  RDMA_RX_BYTES_PER_S,
  RDMA_TX_PACKETS_PER_S,
  RDMA_RX_PACKETS_PER_S,
  RDMA_TX_WAIT_TICKS_PER_S,
  RDMA_TX_DISCARDS_PER_S,
  RDMA_RX_ERRORS_PER_S,
  RDMA_OUT_OF_SEQUENCE_PER_S,
  RDMA_ACK_TIMEOUTS_PER_S,
  RDMA_ECN_MARKS_PER_S,

  CPU_UTILIZATION_PCT;

  /** The prefix of server-exported metrics, whose names are not known in advance. */
  public static final String SERVER_PREFIX = "server.";

  private final String label = name().toLowerCase(Locale.ROOT).replaceFirst("_", ".");

  /** Returns the metric name, such as {@code gpu.power_w}. */
  public String getLabel() {
    return label;
  }

  static void validateName(String name) {
    List<String> labels = Stream.of(values()).map(HardwareMetric::getLabel).toList();
    if (!labels.contains(name) && !name.matches("server\\.[a-z0-9_]+")) {
      throw new BadInputException(
          "unknown telemetry metric '%s'; use server.NAME, or one of %s"
              .formatted(name, String.join(", ", labels)));
    }
  }
}
