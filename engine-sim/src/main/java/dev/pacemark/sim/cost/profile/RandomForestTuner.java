package dev.pacemark.sim.cost.profile;

import dev.pacemark.model.deployment.ProfileModelConfig.ForestGrid;
import dev.pacemark.sim.cost.profile.TreeNode.TreeLimits;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Selects forest hyperparameters by the lowest relative error over unshuffled folds.
 *
 * <p>A shallower tree is a pruning of a deeper one and a smaller forest is a prefix of a larger
 * one, so one forest per fold scores every candidate.
 */
final class RandomForestTuner {
  /** Larger forests take minutes to tune. If all sizes exceed this, the smallest is used. */
  private static final int MAX_TUNED_TREES = 100;

  /** Trees per fold for tuning depth and split size when all sizes exceed the limit. */
  private static final int PROXY_TREES = 25;

  record Hyperparameters(TreeLimits limits, int treeCount) {}

  private RandomForestTuner() {}

  static Hyperparameters tune(TrainingSet rows, ForestGrid grid) {
    List<Integer> treeCounts =
        grid.treeCounts().stream().filter(count -> count <= MAX_TUNED_TREES).toList();
    List<Hyperparameters> candidates = new ArrayList<>();
    for (int depth : grid.maxDepths()) {
      for (int splitRows : grid.minSplitRows()) {
        for (int count : treeCounts.isEmpty() ? List.of(PROXY_TREES) : treeCounts) {
          candidates.add(new Hyperparameters(new TreeLimits(depth, splitRows), count));
        }
      }
    }
    boolean isTunable = candidates.size() > 1 && rows.size() > 1;
    Hyperparameters best = isTunable ? selectBest(candidates, rows, grid) : candidates.getFirst();
    return treeCounts.isEmpty()
        ? new Hyperparameters(best.limits, Collections.min(grid.treeCounts()))
        : best;
  }

  private static Hyperparameters selectBest(
      List<Hyperparameters> candidates, TrainingSet rows, ForestGrid grid) {
    int folds = rows.size() < grid.foldCount() ? 2 : grid.foldCount();
    int maxTrees = candidates.stream().mapToInt(Hyperparameters::treeCount).max().orElseThrow();
    int maxDepth = Collections.max(grid.maxDepths());
    double[] errors = new double[candidates.size()];
    int from = 0;
    for (int fold = 0; fold < folds; fold++) {
      int to = from + rows.size() / folds + (fold < rows.size() % folds ? 1 : 0);
      RandomForestTrainer trainer = new RandomForestTrainer(rows.withoutRange(from, to));
      List<TreeNode> trees = trainer.trainTrees(maxTrees, maxDepth, grid.seed()).toList();
      for (int i = 0; i < errors.length; i++) {
        Hyperparameters candidate = candidates.get(i);
        List<TreeNode> forest = trees.subList(0, candidate.treeCount);
        errors[i] += computeMeanError(forest, candidate.limits, rows, from, to);
      }
      from = to;
    }
    IntStream indices = IntStream.range(0, errors.length);
    return candidates.get(indices.reduce(0, (best, i) -> errors[i] < errors[best] ? i : best));
  }

  private static double computeMeanError(
      List<TreeNode> trees, TreeLimits limits, TrainingSet rows, int from, int to) {
    double sum = 0;
    for (int row = from; row < to; row++) {
      double sumMs = 0;
      for (TreeNode tree : trees) {
        sumMs += tree.predict(rows.features()[row], 0, limits);
      }
      double ms = rows.timesMs()[row];
      sum += ms == 0 ? Math.signum(sumMs) : Math.abs(sumMs / trees.size() - ms) / ms;
    }
    return sum / (to - from);
  }
}
