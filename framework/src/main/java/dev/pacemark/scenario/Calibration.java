package dev.pacemark.scenario;

import dev.pacemark.result.Accuracy;

/**
 * A calibration whose validation data has not been selected yet. Only Pacemark implements it.
 *
 * <pre>{@code
 * Accuracy nextDay = bench.calibrate("monday.csv").holdout("tuesday.csv");
 * Accuracy unseenLoads = bench.calibrate("sweep.csv").folds(3);
 * }</pre>
 */
public interface Calibration {

  /** Fits on all training cases, and scores the fit on the cases of the recording at this path. */
  Accuracy holdout(String recording);

  /**
   * Cross-validates: scores each case with a fit that excludes its load. Distinct loads are
   * numbered in file order, and load i is held out in fold i mod {@code count}.
   *
   * @param count from 2 to the number of distinct loads
   */
  Accuracy folds(int count);
}
