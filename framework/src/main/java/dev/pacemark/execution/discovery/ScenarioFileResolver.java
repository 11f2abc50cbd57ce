package dev.pacemark.execution.discovery;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.TextFile;
import java.io.IOException;
import java.net.URISyntaxException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;

/** Resolves a scenario's file names against test resources, then the module directory. */
record ScenarioFileResolver(Class<?> scenarioClass) implements Function<String, Path> {

  @Override
  public Path apply(String name) {
    Path modulePath = TextFile.resolve(Path.of(""), name);
    String packageResource = scenarioClass.getPackageName().replace('.', '/') + "/" + name;
    Optional<Path> resource = findResource(packageResource).or(() -> findResource(name));
    if (resource.isEmpty() && !Files.exists(modulePath)) {
      throw new BadInputException(
          "'%s' is neither a test resource nor a file in %s"
              .formatted(name, Path.of("").toAbsolutePath()));
    }
    return resource.orElse(modulePath);
  }

  private Optional<Path> findResource(String name) {
    URL url = scenarioClass.getClassLoader().getResource(name);
    if (url == null) {
      return Optional.empty();
    }
    if (!url.getProtocol().equals("file")) {
      throw new BadInputException("'" + name + "' is inside a jar; it must be a regular file");
    }
    try {
      // Prefer the source file to the build's copy, so messages name the file to edit.
      Path buildCopy = Path.of(url.toURI());
      Path sourceFile = Path.of("src", "test", "resources").resolve(name);
      boolean isSame = Files.isRegularFile(sourceFile) && Files.mismatch(sourceFile, buildCopy) < 0;
      return Optional.of(isSame ? sourceFile : buildCopy);
    } catch (URISyntaxException | IOException e) {
      throw new BadInputException("'" + name + "' cannot be read (" + e + ")");
    }
  }
}
