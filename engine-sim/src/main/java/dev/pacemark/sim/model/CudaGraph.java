package dev.pacemark.sim.model;

/**
 * The captured graph that a step is padded to.
 *
 * @param full whether the graph includes attention; if not, attention uses unpadded sizes
 */
public record CudaGraph(int tokens, boolean full) {
  public static final CudaGraph NONE = new CudaGraph(0, false);

  public boolean isCaptured() {
    return tokens > 0;
  }
}
