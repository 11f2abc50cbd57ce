package dev.pacemark.sim.cost.profile;

import dev.pacemark.model.deployment.Operator;

/**
 * Identifies one forest of a profile.
 *
 * @param withPrefill whether the batch also has a prefill, which warms caches and shares kernels
 */
record ForestKey(Operator operator, boolean withPrefill) {
  static ForestKey of(Operator operator) {
    return new ForestKey(operator, false);
  }

  static ForestKey ofPrefill(Operator operator) {
    return new ForestKey(operator, true);
  }
}
