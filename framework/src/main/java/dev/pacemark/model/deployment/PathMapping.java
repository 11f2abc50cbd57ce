package dev.pacemark.model.deployment;

import java.nio.file.Path;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/**
 * Maps paths in files written on another machine to local paths.
 *
 * @param prefixes the local path for each original prefix; the longest match applies
 * @param modelsDirectory the directory in which models are looked up by name
 */
public record PathMapping(Map<Path, Path> prefixes, Optional<Path> modelsDirectory) {
  public static final PathMapping IDENTITY = new PathMapping(Map.of(), Optional.empty());

  public PathMapping withPrefix(Path from, Path to) {
    Map<Path, Path> newPrefixes = new HashMap<>(prefixes);
    newPrefixes.put(from.normalize(), to.toAbsolutePath());
    return new PathMapping(Map.copyOf(newPrefixes), modelsDirectory);
  }

  public PathMapping withModelsDirectory(Path directory) {
    return new PathMapping(prefixes, Optional.of(directory.toAbsolutePath()));
  }

  public Path toLocalPath(Path path) {
    Path normalized = path.normalize();
    return prefixes.entrySet().stream()
        .filter(prefix -> normalized.startsWith(prefix.getKey()))
        .max(Comparator.comparingInt(prefix -> prefix.getKey().getNameCount()))
        .map(prefix -> prefix.getValue().resolve(prefix.getKey().relativize(normalized)))
        .orElse(path);
  }

  /** Applies the inverse mapping to the local {@code path}. */
  public Path toOriginalPath(Path path) {
    Map<Path, Path> inverse = new HashMap<>();
    prefixes.forEach((from, to) -> inverse.put(to.normalize(), from));
    return new PathMapping(inverse, modelsDirectory).toLocalPath(path);
  }
}
