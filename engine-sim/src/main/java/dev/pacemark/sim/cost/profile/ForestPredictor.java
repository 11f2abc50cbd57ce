package dev.pacemark.sim.cost.profile;

import java.nio.FloatBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** A forest with its training range and a prediction cache. Thread-safe. */
final class ForestPredictor {
  private static final int MAX_CACHE_SIZE = 1 << 16;

  /** The time of one call. Forests and curves are constant outside their data range. */
  record TimeEstimate(double ms, boolean extrapolated) {}

  private final RandomForest forest;
  private final float[] min;
  private final float[] max;
  private final Map<FloatBuffer, TimeEstimate> cache = new ConcurrentHashMap<>();

  ForestPredictor(RandomForest forest, TrainingSet rows) {
    this.forest = forest;
    min = rows.features()[0].clone();
    max = min.clone();
    for (int row = 1; row < rows.size(); row++) {
      for (int i = 0; i < min.length; i++) {
        min[i] = Math.min(min[i], rows.features()[row][i]);
        max[i] = Math.max(max[i], rows.features()[row][i]);
      }
    }
  }

  int getFeatureCount() {
    return min.length;
  }

  TimeEstimate predict(double... features) {
    if (cache.size() > MAX_CACHE_SIZE) {
      cache.clear();
    }
    // FloatBuffer, unlike an array, compares by content.
    FloatBuffer key = FloatBuffer.wrap(TrainingSet.toFloats(features, features.length));
    return cache.computeIfAbsent(key, _ -> computeEstimate(key.array()));
  }

  private TimeEstimate computeEstimate(float[] row) {
    boolean extrapolated =
        IntStream.range(0, row.length).anyMatch(i -> row[i] < min[i] || row[i] > max[i]);
    return new TimeEstimate(forest.predictMs(row), extrapolated);
  }
}
