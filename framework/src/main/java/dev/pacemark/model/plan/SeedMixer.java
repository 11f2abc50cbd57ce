package dev.pacemark.model.plan;

/** Derives independent seeds, so that a new random stream does not change existing ones. */
public final class SeedMixer {
  private SeedMixer() {}

  /** Mixes {@code seed} and {@code key} with SplitMix64; identical on every JVM. */
  public static long derive(long seed, long key) {
    return mix(mix(seed) + 0x9e3779b97f4a7c15L * (key + 1));
  }

  /** Returns a deterministic uniform value in [0, 1). */
  public static double sampleUniform(long seed, long key) {
    return (derive(seed, key) >>> 11) * 0x1p-53;
  }

  private static long mix(long value) {
    long z = (value ^ (value >>> 30)) * 0xbf58476d1ce4e5b9L;
    z = (z ^ (z >>> 27)) * 0x94d049bb133111ebL;
    return z ^ (z >>> 31);
  }
}
