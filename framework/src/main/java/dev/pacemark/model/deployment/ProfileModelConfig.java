package dev.pacemark.model.deployment;

import java.util.List;
import java.util.OptionalInt;

/**
 * Configures how step times are predicted from profiles.
 *
 * @param routingSeed seeds the uneven routing of tokens to experts; empty routes evenly
 * @param allReduceFormula whether Frontier's formula times all but the smallest all-reduces
 */
public record ProfileModelConfig(
    ProfileModelConfig.ForestGrid operatorGrid,
    ProfileModelConfig.ForestGrid allReduceGrid,
    OptionalInt routingSeed,
    boolean allReduceFormula) {

  private static final ForestGrid DEFAULT_GRID =
      new ForestGrid(List.of(50), List.of(16), List.of(2), 2, 0);

  /** The configuration that deployment files use. */
  public static final ProfileModelConfig DEFAULT =
      new ProfileModelConfig(DEFAULT_GRID, DEFAULT_GRID, OptionalInt.of(42), false);

  /**
   * Random forest hyperparameters. Cross-validation selects among multiple values.
   *
   * @param minSplitRows the minimum number of distinct rows required to split a node
   */
  public record ForestGrid(
      List<Integer> treeCounts,
      List<Integer> maxDepths,
      List<Integer> minSplitRows,
      int foldCount,
      int seed) {}
}
