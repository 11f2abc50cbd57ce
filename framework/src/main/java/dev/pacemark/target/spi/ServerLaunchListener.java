package dev.pacemark.target.spi;

import dev.pacemark.common.error.InvalidRunException;
import java.nio.file.Path;

/** Receives the events and log files of a target that launches servers. Thread-safe. */
public interface ServerLaunchListener {

  /** For a target that launches nothing. */
  ServerLaunchListener NONE =
      new ServerLaunchListener() {
        @Override
        public void logEvent(String event) {}

        @Override
        public Path getLogFile(String name) {
          throw new IllegalStateException("LaunchLog.NONE has no log files");
        }

        @Override
        public void reportLeak(String message) {
          throw new InvalidRunException(message);
        }
      };

  /** Adds {@code event} to the launch timeline and prints it immediately. */
  void logEvent(String event);

  /** Returns the path for the log {@code name}, which is attached to the report. */
  Path getLogFile(String name);

  /** Reports a resource that may still be running. This invalidates the whole run. */
  void reportLeak(String message);
}
