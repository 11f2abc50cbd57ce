package dev.pacemark.sim.scheduler;

import dev.pacemark.sim.model.CudaGraph;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** The step sizes for which a graph was captured, in ascending order. */
public record CudaGraphSizes(List<Integer> sizes) {
  public static final int MAX_SIZE = 1 << 16;
  public static final CudaGraphSizes NONE = new CudaGraphSizes(List.of());

  /** SGLang's default sizes through {@code maxSize}, which are denser with speculation. */
  public static CudaGraphSizes upTo(int maxSize, boolean speculative) {
    IntUnaryOperator successor =
        speculative ? CudaGraphSizes::getNextSpeculativeSize : CudaGraphSizes::getNextSize;
    IntStream smallerSizes = IntStream.iterate(1, size -> size < maxSize, successor);
    return new CudaGraphSizes(
        IntStream.concat(smallerSizes, IntStream.of(maxSize)).boxed().toList());
  }

  private static int getNextSpeculativeSize(int size) {
    if (size < 32) {
      return size + (size < 8 ? 1 : 2);
    }
    return size < 64 ? Math.max(40, size + 4) : size + (size < 256 ? 8 : 16);
  }

  private static int getNextSize(int size) {
    if (size < 16) {
      return size + Math.min(size, 4);
    }
    return size + (size < 256 ? 8 : size < 512 ? 16 : 32);
  }

  /** Replaces all sizes above {@code maxRequests} with that value. */
  public CudaGraphSizes limitTo(int maxRequests) {
    return new CudaGraphSizes(
        sizes.stream().map(size -> Math.min(size, maxRequests)).distinct().sorted().toList());
  }

  /** Finds the smallest captured graph that holds a step. */
  static final class GraphSelector {
    private final CudaGraph[] graphBySize;

    /** {@code tokensPerRequest} is 1 if the sizes count tokens rather than requests. */
    GraphSelector(CudaGraphSizes graphs, boolean full, int tokensPerRequest) {
      List<Integer> sizes = graphs.sizes();
      graphBySize = new CudaGraph[sizes.isEmpty() ? 0 : sizes.getLast() + 1];
      int from = 1;
      for (int size : sizes) {
        Arrays.fill(graphBySize, from, size + 1, new CudaGraph(size * tokensPerRequest, full));
        from = size + 1;
      }
    }

    CudaGraph select(int size) {
      return size < graphBySize.length ? graphBySize[size] : CudaGraph.NONE;
    }
  }
}
