package dev.pacemark.storage.results;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pacemark.analysis.outcome.LaunchRecord;
import dev.pacemark.target.spi.ServerLaunchListener;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.commons.io.function.Uncheck;
import org.jspecify.annotations.Nullable;

/** Writes a launch's timeline and logs to a numbered directory, created on first use. */
public final class ServerLaunchLogWriter implements ServerLaunchListener {
  public static final String DIRECTORY_NAME = "launches";

  private final Path parentDirectory;
  private final Consumer<String> console;
  private final Instant startTime = Instant.now();
  private final Set<Path> logFiles = new TreeSet<>();
  private final List<String> cleanupErrors = new ArrayList<>();
  private Instant lastEventTime = startTime;
  private @Nullable Path directory;

  public ServerLaunchLogWriter(Path resultsDirectory, Consumer<String> console) {
    parentDirectory = resultsDirectory.resolve(DIRECTORY_NAME);
    this.console = console;
  }

  @Override
  public synchronized void logEvent(String event) {
    lastEventTime = Instant.now();
    console.accept(event);
    try {
      String line = "[" + lastEventTime.truncatedTo(ChronoUnit.MILLIS) + "] " + event + "\n";
      FileUtils.write(getTimelineFile().toFile(), line, UTF_8, /* append= */ true);
    } catch (IOException | UncheckedIOException e) {
      // A full disk must not prevent stopping the cluster.
      console.accept("cannot write the timeline (" + e.getMessage() + ")");
    }
  }

  @Override
  public synchronized Path getLogFile(String name) {
    Path logFile = getOrCreateDirectory().resolve(name);
    logFiles.add(logFile);
    return logFile;
  }

  @Override
  public synchronized void reportLeak(String message) {
    cleanupErrors.add(message);
    logEvent(message);
  }

  public synchronized List<String> getCleanupErrors() {
    return List.copyOf(cleanupErrors);
  }

  /** Empty if nothing was launched. */
  public synchronized Optional<LaunchRecord> toLaunchRecord(String deployment) {
    if (directory == null) {
      return Optional.empty();
    }
    Stream<Path> files = Stream.concat(Stream.of(getTimelineFile()), logFiles.stream());
    return Optional.of(
        new LaunchRecord(
            deployment, startTime, lastEventTime, files.filter(Files::exists).toList()));
  }

  private Path getTimelineFile() {
    return getOrCreateDirectory().resolve("timeline.log");
  }

  private Path getOrCreateDirectory() {
    if (directory == null) {
      directory = Uncheck.apply(ResultsArchiver::createNumberedDirectory, parentDirectory);
    }
    return directory;
  }
}
