package dev.pacemark.live.cluster;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** How a node runs its server. */
public sealed interface ServerRuntime permits ServerRuntime.Container, CommandTemplate {

  /**
   * A Docker container, started with the flags of the deployment's engine.
   *
   * @param modelPath empty if the deployment's flags specify the model
   */
  record Container(String image, String modelPath, List<String> dockerArgs)
      implements ServerRuntime {
    /** Matches the container path in the value of {@code -v} or {@code --mount}. */
    private static final Pattern MOUNT_TARGET =
        Pattern.compile("(?::|\\b(?:target|dst|destination)=)(/[^:,\"]*)");

    /** Whether {@code dockerArgs} has an option matching {@code nameRegex}. */
    boolean hasOption(String nameRegex) {
      return dockerArgs.stream().anyMatch(arg -> arg.matches("(?s)(" + nameRegex + ")(=.*)?"));
    }

    /** Whether {@code dockerArgs} mounts the container path {@code path} or an ancestor. */
    boolean isMounted(String path) {
      return IntStream.range(0, dockerArgs.size())
          .filter(i ->
              dockerArgs.get(i).matches("(?s)(-v|--volume=|--mount=).+")
                  || (i > 0 && dockerArgs.get(i - 1).matches("-v|--volume|--mount")))
          .mapToObj(dockerArgs::get)
          .flatMap(value -> MOUNT_TARGET.matcher(value).results())
          .anyMatch(target -> (path + "/").startsWith(target.group(1).replaceFirst("/*$", "/")));
    }
  }
}
