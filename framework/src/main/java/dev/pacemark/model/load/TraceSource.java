package dev.pacemark.model.load;

import java.nio.file.Path;
import java.util.Optional;

/**
 * The trace file that a case replays, as its results reference it.
 *
 * @param file an absolute path; empty if the case's requests are not those of a file
 * @param speed the factor on the trace's arrival rate; NaN if it is not specified
 * @param digest identifies the trace's requests; empty if unknown
 * @param notes how the replayed requests differ from the file's; empty in a case table
 */
public record TraceSource(
    Optional<Path> file, double speed, String digest, Optional<String> notes) {
  public static final TraceSource NONE = ofNotes(Optional.empty());

  /** For requests that were derived from a trace, and so reference no file. */
  public static TraceSource ofNotes(Optional<String> notes) {
    return new TraceSource(Optional.empty(), Double.NaN, "", notes);
  }

  /** Whether both digests are known and differ. */
  public boolean differsFrom(TraceSource other) {
    return !digest.isEmpty() && !other.digest.isEmpty() && !digest.equals(other.digest);
  }
}
