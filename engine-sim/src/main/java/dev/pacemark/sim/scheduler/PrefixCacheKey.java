package dev.pacemark.sim.scheduler;

/** A request's prompt and output tokens. All paths in one cache have the same class. */
sealed interface PrefixCacheKey permits SegmentCacheKey, TokenIdCacheKey {

  /** For paths equal before {@code from}, keys are equal if the paths match up to {@code to}. */
  long computeKey(int from, int to);

  /** The common prefix's end, at most {@code to}. The keys at {@code from} must be equal. */
  int findCommonPrefixEnd(PrefixCacheKey other, int from, int to);

  /** A path valid only from {@code from} to {@code to}, retaining only that range's data. */
  PrefixCacheKey slice(int from, int to);
}
