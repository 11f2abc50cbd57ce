package dev.pacemark.sim.cost.profile;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;

/** The training rows of one forest. Features are single precision, as in scikit-learn. */
@SuppressWarnings("ArrayRecordComponent") // never compared or modified
record TrainingSet(float[][] features, double[] timesMs) {
  /** Each row holds its features followed by its time. Rows that contain NaN are dropped. */
  static TrainingSet of(Stream<double[]> rows) {
    var complete = rows.filter(row -> Arrays.stream(row).noneMatch(Double::isNaN)).toList();
    return new TrainingSet(
        complete.stream().map(row -> toFloats(row, row.length - 1)).toArray(float[][]::new),
        complete.stream().mapToDouble(row -> row[row.length - 1]).toArray());
  }

  /** Converts the first {@code count} values. */
  static float[] toFloats(double[] values, int count) {
    float[] floats = new float[count];
    for (int i = 0; i < count; i++) {
      floats[i] = (float) values[i];
    }
    return floats;
  }

  int size() {
    return timesMs.length;
  }

  int getFeatureCount() {
    return size() == 0 ? 0 : features[0].length;
  }

  /** Returns a copy without the rows in [{@code from}, {@code to}). */
  TrainingSet withoutRange(int from, int to) {
    int[] removed = IntStream.range(from, to).toArray();
    return new TrainingSet(
        ArrayUtils.removeAll(features, removed), ArrayUtils.removeAll(timesMs, removed));
  }

  byte[] toBytes() {
    int rowBytes = getFeatureCount() * Float.BYTES + Double.BYTES;
    ByteBuffer bytes = ByteBuffer.allocate(2 * Integer.BYTES + size() * rowBytes);
    bytes.putInt(size()).putInt(getFeatureCount());
    for (int row = 0; row < size(); row++) {
      for (float feature : features[row]) {
        bytes.putFloat(feature);
      }
      bytes.putDouble(timesMs[row]);
    }
    return bytes.array();
  }

  static TrainingSet fromBytes(ByteBuffer bytes) {
    float[][] features = new float[bytes.getInt()][bytes.getInt()];
    double[] timesMs = new double[features.length];
    for (int row = 0; row < timesMs.length; row++) {
      for (int i = 0; i < features[row].length; i++) {
        features[row][i] = bytes.getFloat();
      }
      timesMs[row] = bytes.getDouble();
    }
    return new TrainingSet(features, timesMs);
  }
}
