package dev.pacemark.model.result;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** Whether requests go to the simulator or to a live server. */
public enum TargetKind {
  SIM,
  LIVE;

  @JsonValue
  public String getLabel() {
    return name().toLowerCase(Locale.ROOT);
  }
}
