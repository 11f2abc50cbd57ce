package dev.pacemark.sim.cost.profile;

import org.jspecify.annotations.Nullable;

/**
 * A regression tree node. Inner nodes store their mean too, so any pruning can be evaluated.
 *
 * @param rowCount the number of distinct training rows in the node
 * @param split null for a leaf
 */
record TreeNode(double meanMs, int rowCount, TreeNode.@Nullable NodeSplit split) {
  /** Values up to the threshold go to {@code low}. */
  record NodeSplit(int feature, double threshold, TreeNode low, TreeNode high) {}

  /** The maximum depth, and the minimum number of rows for splitting a node. */
  record TreeLimits(int maxDepth, int minSplitRows) {}

  /** Returns the split, or null if the node is a leaf at {@code depth} under these limits. */
  @Nullable NodeSplit getSplit(int depth, TreeLimits limits) {
    return depth < limits.maxDepth && rowCount >= limits.minSplitRows ? split : null;
  }

  double predict(float[] features, int depth, TreeLimits limits) {
    NodeSplit next = getSplit(depth, limits);
    if (next == null) {
      return meanMs;
    }
    TreeNode child = features[next.feature] <= next.threshold ? next.low : next.high;
    return child.predict(features, depth + 1, limits);
  }
}
