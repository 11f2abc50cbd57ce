package dev.pacemark.input.config;

import java.util.Map;
import java.util.Optional;

/**
 * The unparsed setting values, for error messages, rerun commands and {@code run.json}.
 *
 * @param rerunCommand the command line that repeats the run; empty if the settings are properties
 */
public record RawSettings(Map<Setting, String> values, Optional<String> rerunCommand) {
  public Setting.Syntax getSyntax() {
    return rerunCommand.isPresent() ? Setting.Syntax.OPTION : Setting.Syntax.PROPERTY;
  }

  public String formatName(Setting setting) {
    return getSyntax().formatName(setting);
  }

  public Optional<String> findValue(Setting setting) {
    return Optional.ofNullable(values.get(setting)).map(String::strip);
  }

  public boolean isSet(Setting setting) {
    return values.containsKey(setting);
  }
}
