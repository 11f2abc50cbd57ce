package dev.pacemark.sim.cost.profile;

import dev.pacemark.model.deployment.ProfileModelConfig.ForestGrid;
import dev.pacemark.sim.cost.profile.TreeNode.NodeSplit;
import dev.pacemark.sim.cost.profile.TreeNode.TreeLimits;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/**
 * A trained random forest packed into arrays. It predicts the mean of its trees.
 *
 * @param links low bits: the split feature; high bits: the high child's offset. The low child is
 *     next
 * @param values the split threshold, or the time in milliseconds for a leaf
 */
@SuppressWarnings("ArrayRecordComponent") // never compared or modified
record RandomForest(int[] roots, int[] links, double[] values) {
  private static final int LEAF = -1;
  private static final int FEATURE_BITS = 4;

  static RandomForest fit(TrainingSet rows, ForestGrid grid) {
    RandomForestTuner.Hyperparameters tuned = RandomForestTuner.tune(rows, grid);
    TreeLimits limits = tuned.limits();
    List<RandomForest> trees =
        new RandomForestTrainer(rows)
            .trainTrees(tuned.treeCount(), limits.maxDepth(), grid.seed())
            .map(tree -> packTree(tree, limits))
            .toList();
    int[] roots = new int[trees.size()];
    for (int i = 1; i < roots.length; i++) {
      roots[i] = roots[i - 1] + trees.get(i - 1).links.length;
    }
    return new RandomForest(
        roots,
        trees.stream().flatMapToInt(tree -> Arrays.stream(tree.links)).toArray(),
        trees.stream().flatMapToDouble(tree -> Arrays.stream(tree.values)).toArray());
  }

  private static RandomForest packTree(TreeNode tree, TreeLimits limits) {
    int capacity = 2 * tree.rowCount();
    RandomForest buffer = new RandomForest(new int[1], new int[capacity], new double[capacity]);
    int size = buffer.writeNode(0, tree, 0, limits);
    return new RandomForest(
        buffer.roots, Arrays.copyOf(buffer.links, size), Arrays.copyOf(buffer.values, size));
  }

  /** Writes the subtree of {@code node} at {@code index} and returns the next free index. */
  private int writeNode(int index, TreeNode node, int depth, TreeLimits limits) {
    NodeSplit split = node.getSplit(depth, limits);
    if (split == null) {
      links[index] = LEAF;
      values[index] = node.meanMs();
      return index + 1;
    }
    int highIndex = writeNode(index + 1, split.low(), depth + 1, limits);
    links[index] = (highIndex - index) << FEATURE_BITS | split.feature();
    values[index] = split.threshold();
    return writeNode(highIndex, split.high(), depth + 1, limits);
  }

  double predictMs(float[] features) {
    double sumMs = 0;
    for (int root : roots) {
      int index = root;
      for (int link = links[index]; link != LEAF; link = links[index]) {
        index +=
            features[link & ((1 << FEATURE_BITS) - 1)] <= values[index] ? 1 : link >>> FEATURE_BITS;
      }
      sumMs += values[index];
    }
    return sumMs / roots.length;
  }

  byte[] toBytes() {
    int intCount = 2 + roots.length + links.length;
    ByteBuffer bytes = ByteBuffer.allocate(intCount * Integer.BYTES + values.length * Double.BYTES);
    bytes.asIntBuffer().put(roots.length).put(links.length).put(roots).put(links);
    bytes.position(bytes.limit() - values.length * Double.BYTES).asDoubleBuffer().put(values);
    return bytes.array();
  }

  static RandomForest fromBytes(ByteBuffer bytes) {
    int[] roots = new int[bytes.getInt()];
    int[] links = new int[bytes.getInt()];
    double[] values = new double[links.length];
    bytes.asIntBuffer().get(roots).get(links);
    bytes.position(bytes.limit() - values.length * Double.BYTES).asDoubleBuffer().get(values);
    return new RandomForest(roots, links, values);
  }
}
