package dev.pacemark.sim.cost.profile;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pacemark.common.concurrent.AsyncTasks;
import dev.pacemark.common.io.Sha256;
import dev.pacemark.common.io.UserCache;
import dev.pacemark.model.deployment.ProfileModelConfig.ForestGrid;
import dev.pacemark.model.deployment.ProfileTable;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;

/**
 * Caches profiles and forests. Each file is parsed and each forest trained at most once per
 * process, and not at all if the disk cache has the result. Thread-safe.
 */
public final class ProfileCache {
  private final Path directory;
  private final Map<List<Object>, FutureTask<?>> tasks = new ConcurrentHashMap<>();

  public ProfileCache(Path directory) {
    this.directory = directory;
  }

  TrainingSet getRows(
      Path file, ProfileTable table, ProfileRowSelector selector, ForestKey forest) {
    String key = buildKey(file, table, selector) + forest;
    Supplier<byte[]> reader = () -> selector.select(forest, getFile(file, table)).toBytes();
    return TrainingSet.fromBytes(getDiskCache().getOrCompute(key, reader));
  }

  /** Returns the cached result of {@link ProfileRowSelector#describe}. */
  String getDescription(Path file, ProfileTable table, ProfileRowSelector selector) {
    String key = buildKey(file, table, selector);
    Supplier<byte[]> reader = () -> selector.describe(getFile(file, table), table).getBytes(UTF_8);
    return UTF_8.decode(getDiskCache().getOrCompute(key, reader)).toString();
  }

  ForestPredictor getPredictor(TrainingSet rows, ForestGrid grid) {
    String key = grid + Sha256.hash(rows.toBytes());
    Supplier<byte[]> trainer = () -> RandomForest.fit(rows, grid).toBytes();
    Supplier<ByteBuffer> bytes = () -> getDiskCache().getOrCompute(key, trainer);
    return computeOnce(
        ForestPredictor.class,
        key,
        () -> new ForestPredictor(RandomForest.fromBytes(bytes.get()), rows));
  }

  private String buildKey(Path file, ProfileTable table, ProfileRowSelector selector) {
    return computeOnce(String.class, file, () -> Sha256.hash(file)) + table + selector;
  }

  private ProfileFile getFile(Path file, ProfileTable table) {
    return computeOnce(ProfileFile.class, List.of(file, table), () -> new ProfileFile(file, table));
  }

  private UserCache getDiskCache() {
    return computeOnce(
        UserCache.class, directory, () -> new UserCache(directory, ProfileCache.class));
  }

  /** The first caller computes; others block, and all get the same result or exception. */
  private <T> T computeOnce(Class<T> type, Object key, Supplier<T> supplier) {
    var task = tasks.computeIfAbsent(List.of(type, key), _ -> new FutureTask<>(supplier::get));
    task.run();
    return type.cast(AsyncTasks.await(task));
  }
}
