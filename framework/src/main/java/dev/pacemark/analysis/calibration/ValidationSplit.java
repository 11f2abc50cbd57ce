package dev.pacemark.analysis.calibration;

import java.nio.file.Path;

/** Selects the cases on which a calibration is scored. */
public sealed interface ValidationSplit {

  /** The training cases. */
  record InSample() implements ValidationSplit {}

  /** The cases of another recording. */
  record Holdout(Path file) implements ValidationSplit {}

  /** Cross-validation: distinct load i, in file order, is held out in fold i mod count. */
  record KFold(int count) implements ValidationSplit {}
}
