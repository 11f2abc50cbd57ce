package dev.pacemark.live.telemetry;

import java.util.Locale;

/** The sources of telemetry samples. */
public enum TelemetrySource {
  GPU,
  RDMA,
  CPU,
  SERVER;

  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }
}
