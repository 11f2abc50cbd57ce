package dev.pacemark.sim.scheduler;

/** The fraction of running requests' remaining output for which SGLang reserves memory. */
final class NewTokenRatio {
  /** After a retraction, each remaining request should have memory for this many steps. */
  static final int RETRACT_STEPS = 20;

  private static final int DECAY_STEPS = 600;

  private final double initialRatio;
  private final double minRatio;
  private double startRatio;
  private long decaySteps;

  NewTokenRatio(double conservativeness) {
    initialRatio = Math.min(0.7 * conservativeness, 1);
    minRatio = 0.14 * initialRatio;
    startRatio = initialRatio;
  }

  double getValue() {
    return decaySteps == 0
        ? startRatio
        : Math.max(minRatio, startRatio - decaySteps * (initialRatio - minRatio) / DECAY_STEPS);
  }

  void decay(int steps) {
    decaySteps += steps;
  }

  void reset() {
    startRatio = initialRatio;
    decaySteps = 0;
  }

  void raiseAfterRetraction(DecodeBatch batch) {
    long generated = batch.members.stream().mapToLong(batch::getGeneratedTokens).sum();
    long requested = batch.members.stream().mapToLong(member -> member.outputTokens).sum();
    startRatio = Math.min(1, (generated + (double) RETRACT_STEPS * batch.size()) / (requested + 1));
    decaySteps = 0;
  }
}
