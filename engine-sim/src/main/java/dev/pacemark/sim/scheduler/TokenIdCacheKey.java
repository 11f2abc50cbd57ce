package dev.pacemark.sim.scheduler;

import dev.pacemark.model.plan.SeedMixer;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;

/**
 * A path of actual token IDs, as sent by a client.
 *
 * @param namespace requests in different namespaces share no prefix
 * @param idLookup maps a position in the prompt plus output to its token ID
 */
public record TokenIdCacheKey(long namespace, IntUnaryOperator idLookup) implements PrefixCacheKey {
  @Override
  public long computeKey(int from, int to) {
    long key = namespace;
    for (int i = from; i < to; i++) {
      key = SeedMixer.derive(key, idLookup.applyAsInt(i));
    }
    return key;
  }

  @Override
  public int findCommonPrefixEnd(PrefixCacheKey path, int from, int to) {
    TokenIdCacheKey other = (TokenIdCacheKey) path;
    int commonLength = from;
    while (commonLength < to
        && idLookup.applyAsInt(commonLength) == other.idLookup.applyAsInt(commonLength)) {
      commonLength++;
    }
    return commonLength;
  }

  @Override
  public TokenIdCacheKey slice(int from, int to) {
    int[] ids = new int[to - from];
    Arrays.setAll(ids, i -> idLookup.applyAsInt(from + i));
    return new TokenIdCacheKey(namespace, position -> ids[position - from]);
  }
}
