package dev.pacemark.sim.model;

import java.util.List;

/**
 * The work in one forward pass.
 *
 * @param chunks the prefill chunks, one per request in prefill
 * @param decodeRequests the number of decoding requests, which get one more token each
 * @param contextTokens the KV tokens that they read: the sum of their prompts and outputs so far
 * @param verifiedTokens tokens computed per decoding request: 1, or more with speculation
 * @param peerTokens tokens of the other DP attention ranks, which share the layers after attention
 */
public record Step(
    List<Chunk> chunks,
    int decodeRequests,
    long contextTokens,
    CudaGraph graph,
    int verifiedTokens,
    long peerTokens) {

  public Step(List<Chunk> chunks, int decodeRequests, long contextTokens, CudaGraph graph) {
    this(chunks, decodeRequests, contextTokens, graph, 1, 0);
  }

  /**
   * A prefill chunk of one prompt.
   *
   * @param contextTokens the request's preceding tokens, computed or cached
   */
  public record Chunk(int tokens, int contextTokens) {}

  public boolean hasPrefill() {
    return !chunks.isEmpty();
  }

  public long countPrefillTokens() {
    long tokens = 0;
    for (int i = 0; i < chunks.size(); i++) {
      tokens += chunks.get(i).tokens;
    }
    return tokens;
  }

  /** The number of pairs of a prefill token and an earlier token of the same request. */
  public double countAttentionPairs() {
    double pairs = 0;
    for (int i = 0; i < chunks.size(); i++) {
      Chunk chunk = chunks.get(i);
      pairs += chunk.tokens * (chunk.contextTokens + chunk.tokens / 2.0);
    }
    return pairs;
  }

  /** The tokens computed by the non-attention layers, including graph padding. */
  public long getPaddedTokens() {
    return graph.isCaptured()
        ? graph.tokens()
        : countPrefillTokens() + (long) decodeRequests * verifiedTokens;
  }

  /** The decode batch size for attention. A full graph pads only decode-only steps. */
  public int getPaddedRequests() {
    return graph.full() && !hasPrefill() ? graph.tokens() / verifiedTokens : decodeRequests;
  }

  /** The step that comes {@code steps} decode steps after this one. */
  public Step advanceBy(int steps) {
    long newContextTokens = contextTokens + (long) steps * decodeRequests;
    return new Step(chunks, decodeRequests, newContextTokens, graph, verifiedTokens, peerTokens);
  }

  public Step withPeerTokens(long newPeerTokens) {
    return new Step(chunks, decodeRequests, contextTokens, graph, verifiedTokens, newPeerTokens);
  }
}
