package dev.pacemark.sim.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.model.plan.Prompt;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.IntUnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KvCacheTest {

  /** The tree compares segment descriptors; a list of token sequences is the reference. */
  @ParameterizedTest
  @ValueSource(ints = {1, 3, 16})
  void segmentHitsMatchTokenByTokenComparison(int pageSize) {
    Random random = new Random(pageSize);
    KvCache cache = new KvCache(1 << 24, pageSize, true, true);
    List<long[]> cachedPrompts = new ArrayList<>();
    for (int request = 0; request < 400; request++) {
      List<Prompt.Segment> sharedSegments =
          Stream.generate(() -> new Prompt.Segment(random.nextInt(2), 5 + 6 * random.nextInt(4)))
              .limit(random.nextInt(5))
              .toList();
      Prompt prompt =
          new Prompt(
              sharedSegments.stream().mapToInt(Prompt.Segment::tokenCount).sum()
                  + 1
                  + random.nextInt(20),
              1000 + request,
              sharedSegments);
      long[] tokens =
          Stream.concat(sharedSegments.stream(), Stream.of(new Prompt.Segment(prompt.seed(), 99)))
              .flatMapToLong(segment ->
                  LongStream.range(0, segment.tokenCount())
                      .map(i -> segment.contentId() * 1000 + i))
              .limit(prompt.tokenCount())
              .toArray();
      int commonLength =
          cachedPrompts.stream().mapToInt(other -> Arrays.mismatch(other, tokens)).max().orElse(0);

      KvCache.Lease lease = new KvCache.Lease(prompt);
      int hitTokens = cache.openLease(lease, prompt.tokenCount());
      cache.allocate(cache.roundUp(prompt.tokenCount()) - hitTokens);
      cache.publish(lease, prompt.tokenCount());
      cache.closeLease(lease, prompt.tokenCount());
      cachedPrompts.add(Arrays.copyOf(tokens, tokens.length / pageSize * pageSize));

      assertThat(hitTokens).isEqualTo(commonLength / pageSize * pageSize);
      assertThat(cache.getUsedTokens()).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 16})
  void tokenIdsHitLongestCachedPrefix(int pageSize) {
    Random random = new Random(pageSize);
    KvCache cache = new KvCache(KvCache.UNLIMITED, pageSize, true, true);
    List<int[]> cachedPrompts = new ArrayList<>();
    for (int request = 0; request < 400; request++) {
      int[] ids = random.ints(1 + random.nextInt(80), 0, 20).map(id -> id / 19).toArray();
      int commonLength =
          cachedPrompts.stream()
              .mapToInt(
                  other -> Arrays.equals(other, ids) ? ids.length : Arrays.mismatch(other, ids))
              .max()
              .orElse(0);

      assertThat(cachePrompt(cache, ids.length, position -> ids[position]))
          .isEqualTo(Math.min(commonLength, ids.length - 1) / pageSize * pageSize);
      cachedPrompts.add(Arrays.copyOf(ids, ids.length / pageSize * pageSize));
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {2, 50_000})
  void unlimitedPoolEvictsOldestTokenIdPrompts(int length) {
    KvCache cache = new KvCache(KvCache.UNLIMITED, 1, true, true);
    long retainedCount =
        Math.min(KvCache.MAX_RETAINED_PROMPTS, KvCache.MAX_RETAINED_TOKENS / length);
    for (int prompt = 0; prompt <= retainedCount; prompt++) {
      int id = prompt;
      cachePrompt(cache, length, _ -> id);
    }

    assertThat(cachePrompt(cache, length, _ -> 1)).isEqualTo(length - 1);
    assertThat(cachePrompt(cache, length, _ -> 0)).isZero();
  }

  /** Inserts a prompt into an unlimited cache, and returns the length of its prefix hit. */
  private static int cachePrompt(KvCache cache, int length, IntUnaryOperator ids) {
    KvCache.Lease lease = new KvCache.Lease(new TokenIdCacheKey(0, ids));
    int hitTokens = cache.openLease(lease, length);
    cache.publish(lease, length);
    cache.closeLease(lease, length);
    return hitTokens;
  }

  @Test
  void lockedPrefixIsNeverEvicted() {
    KvCache cache = new KvCache(100, 1, true, true);
    KvCache.Lease lease = new KvCache.Lease(Prompt.ofUnique(60, 1));
    cache.openLease(lease, 60);
    cache.allocate(60);
    cache.publish(lease, 60);

    assertThatThrownBy(() -> cache.allocate(41)).isInstanceOf(IllegalStateException.class);
    cache.closeLease(lease, 60);
    assertThat(cache.ensureFree(100)).isTrue();
  }
}
