package dev.pacemark.sim.scheduler;

import java.util.Arrays;

/** Predicts whether KV memory suffices until all requests, of known lengths, finish decoding. */
final class KvUsageForecast {
  private static final int BUCKET_COUNT = 64;

  /** Packed for sorting: remaining tokens in the high 32 bits, held tokens in the low 32. */
  private final long[] requests;

  private int count;
  private int maxRemainingTokens;

  KvUsageForecast(int maxRequests) {
    requests = new long[maxRequests];
  }

  void add(int remainingTokens, int heldTokens) {
    requests[count++] = (long) remainingTokens << 32 | heldTokens;
    maxRemainingTokens = Math.max(maxRemainingTokens, remainingTokens);
  }

  /**
   * Each admission checks thousands of requests, so they are bucketed by remaining tokens, and only
   * buckets in which memory may run out are sorted.
   */
  boolean fitsIn(long availableTokens) {
    int shift = 32 - Integer.numberOfLeadingZeros(maxRemainingTokens / BUCKET_COUNT);
    int[] bucketSizes = new int[BUCKET_COUNT];
    long[] bucketTokens = new long[BUCKET_COUNT];
    for (int i = 0; i < count; i++) {
      int bucket = unpackRemaining(requests[i]) >> shift;
      bucketSizes[bucket]++;
      bucketTokens[bucket] += (int) requests[i];
    }
    long activeCount = count;
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
      boolean fitsUpperBound =
          bucketSizes[bucket] == 0 || availableTokens > ((bucket + 1L) << shift) * activeCount;
      if (!fitsUpperBound
          && !bucketFits(
              sortBucket(bucket, shift, bucketSizes[bucket]), availableTokens, activeCount)) {
        return false;
      }
      availableTokens += bucketTokens[bucket];
      activeCount -= bucketSizes[bucket];
    }
    return true;
  }

  private long[] sortBucket(int bucket, int shift, int bucketSize) {
    long[] entries = new long[bucketSize];
    for (int i = 0, next = 0; next < bucketSize; i++) {
      if (unpackRemaining(requests[i]) >> shift == bucket) {
        entries[next++] = requests[i];
      }
    }
    Arrays.sort(entries);
    return entries;
  }

  private static boolean bucketFits(long[] sortedRequests, long availableTokens, long activeCount) {
    for (long request : sortedRequests) {
      if (availableTokens - unpackRemaining(request) * activeCount <= activeCount) {
        return false;
      }
      availableTokens += (int) request;
      activeCount--;
    }
    return true;
  }

  private static int unpackRemaining(long request) {
    return (int) (request >>> 32);
  }
}
