package dev.pacemark.model.telemetry;

import dev.pacemark.common.csv.TableRow;
import dev.pacemark.model.metric.HardwareMetric;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.OptionalDouble;
import java.util.regex.Pattern;

/** Parses the fields of {@code nvidia-smi --query-gpu}, with or without units. */
public final class NvidiaSmiParser {
  private static final String REASON_PREFIX = "clocks_throttle_reasons.";
  private static final Map<String, HardwareMetric> GAUGES =
      Map.of(
          "utilization.gpu", HardwareMetric.GPU_UTILIZATION_PCT,
          "utilization.memory", HardwareMetric.GPU_MEMORY_UTILIZATION_PCT,
          "memory.used", HardwareMetric.GPU_MEMORY_USED_MIB,
          "power.draw", HardwareMetric.GPU_POWER_W,
          "clocks.sm", HardwareMetric.GPU_SM_CLOCK_MHZ,
          "clocks.mem", HardwareMetric.GPU_MEMORY_CLOCK_MHZ,
          "clocks.memory", HardwareMetric.GPU_MEMORY_CLOCK_MHZ,
          "temperature.gpu", HardwareMetric.GPU_TEMPERATURE_C);

  /** NVML throttle reason bits, except those for an idle GPU or explicitly set clocks. */
  private static final Map<String, Long> REASON_BITS =
      Map.of(
          "sw_power_cap", 0x04L,
          "hw_slowdown", 0x08L,
          "sw_thermal_slowdown", 0x20L,
          "hw_thermal_slowdown", 0x40L,
          "hw_power_brake_slowdown", 0x80L);

  private static final Map<HardwareMetric, Long> THROTTLE_MASKS =
      Map.of(
          HardwareMetric.GPU_THROTTLED_PCT, 0xECL,
          HardwareMetric.GPU_POWER_THROTTLED_PCT, 0x84L,
          HardwareMetric.GPU_THERMAL_THROTTLED_PCT, 0x60L,
          HardwareMetric.GPU_HARDWARE_THROTTLED_PCT, 0xC8L);

  /** The fields queried on each node. New drivers still accept the last field's old name. */
  public static final List<String> QUERY_FIELDS =
      List.of(
          "index",
          "utilization.gpu",
          "utilization.memory",
          "memory.used",
          "power.draw",
          "clocks.sm",
          "clocks.mem",
          "temperature.gpu",
          REASON_PREFIX + "active");

  private static final Pattern UNIT = Pattern.compile("(?<=\\d)\\s*(%|MiB|W|MHz|C)$");
  private static final Pattern MASK = Pattern.compile("0x\\p{XDigit}{1,16}");

  private NvidiaSmiParser() {}

  /** Converts a header's {@code column} name to its query field name. */
  public static String normalizeField(String column) {
    return column
        .replaceFirst("_?\\[.*", "")
        .replace("clocks.current.", "clocks.")
        .replace("clocks_event_reasons.", REASON_PREFIX);
  }

  /** Parses a {@code row} that is keyed by query field, omitting unsupported fields. */
  public static Map<HardwareMetric, Double> parseMetrics(TableRow row) {
    Map<HardwareMetric, Double> values = new EnumMap<>(HardwareMetric.class);
    GAUGES.forEach(
        (field, metric) -> parseGauge(row, field).ifPresent(value -> values.put(metric, value)));
    long reportedBits = 0;
    long activeBits = 0;
    if (MASK.matcher(row.getText(REASON_PREFIX + "active")).matches()) {
      reportedBits = -1;
      activeBits = Long.parseUnsignedLong(row.getText(REASON_PREFIX + "active").substring(2), 16);
    }
    for (Map.Entry<String, Long> reason : REASON_BITS.entrySet()) {
      if (isSupported(row, REASON_PREFIX + reason.getKey())) {
        reportedBits |= reason.getValue();
        activeBits |= isActive(row, REASON_PREFIX + reason.getKey()) ? reason.getValue() : 0;
      }
    }
    for (Map.Entry<HardwareMetric, Long> throttle : THROTTLE_MASKS.entrySet()) {
      if ((reportedBits & throttle.getValue()) != 0) {
        values.put(throttle.getKey(), (activeBits & throttle.getValue()) == 0 ? 0.0 : 100.0);
      }
    }
    return values;
  }

  /** An unsupported field is printed in brackets, such as [N/A] or [Not Supported]. */
  private static boolean isSupported(TableRow row, String field) {
    return row.has(field) && !row.getText(field).startsWith("[");
  }

  private static OptionalDouble parseGauge(TableRow row, String field) {
    if (!isSupported(row, field)) {
      return OptionalDouble.empty();
    }
    String numberText = UNIT.matcher(row.getText(field)).replaceFirst("");
    return new TableRow(row.file(), row.line(), Map.of(field, numberText), row.decimalSeparator())
        .getDouble(field);
  }

  private static boolean isActive(TableRow row, String reason) {
    return switch (row.getText(reason).toLowerCase(Locale.ROOT)) {
      case "active" -> true;
      case "not active" -> false;
      default -> throw row.createError(reason, "is neither Active nor Not Active");
    };
  }
}
