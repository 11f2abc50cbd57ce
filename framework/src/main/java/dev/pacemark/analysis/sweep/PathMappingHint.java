package dev.pacemark.analysis.sweep;

import dev.pacemark.common.error.ErrorCode;
import dev.pacemark.common.error.Problem;
import dev.pacemark.common.io.ShellQuoter;
import dev.pacemark.model.deployment.PathMapping;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** Suggests {@code --map} for a sweep file whose paths belong to another machine. */
public final class PathMappingHint {
  private PathMappingHint() {}

  /** Appends the hint to the last of {@code problems} if any file's directory is missing. */
  public static List<Problem> appendTo(List<Problem> problems, PathMapping pathMapping) {
    Optional<Path> ancestor =
        problems.stream()
            .filter(problem -> problem.code() == ErrorCode.FILE_NOT_FOUND)
            .map(problem -> Path.of(problem.location()).toAbsolutePath().resolveSibling(""))
            .filter(directory -> !Files.isDirectory(directory))
            .map(pathMapping::toOriginalPath)
            .map(Path::toAbsolutePath)
            .reduce(PathMappingHint::findCommonAncestor);
    if (ancestor.isEmpty()) {
      return problems;
    }
    List<Problem> result = new ArrayList<>(problems);
    Problem last = result.removeLast();
    String hint =
        "\nIf the files are in another directory on this machine, rewrite their path prefix with --map %s. The option is repeatable."
            .formatted(ShellQuoter.quote(ancestor.get() + "=DIR"));
    result.add(new Problem(last.code(), last.location(), last.message() + hint));
    return result;
  }

  private static Path findCommonAncestor(Path first, Path second) {
    Path directory = first;
    while (!second.startsWith(directory) && directory.getParent() != null) {
      directory = directory.getParent();
    }
    return directory;
  }
}
