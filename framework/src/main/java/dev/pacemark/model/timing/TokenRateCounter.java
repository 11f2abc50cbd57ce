package dev.pacemark.model.timing;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.Stream;

/** Counts output tokens per whole second of the measurement. */
public final class TokenRateCounter {
  /** Consecutive seconds, with their mean and minimum tokens per second. */
  public record RateInterval(double fromMs, double untilMs, double mean, long min) {}

  private static final int SECONDS_PER_PAGE = 1024;

  /** Prevents rounding error from moving an event that falls exactly on a boundary. */
  private static final double EPSILON_MS = 1e-6;

  /** Paged, so that long idle periods use no memory. */
  private final Map<Long, long[]> pages = new HashMap<>();

  private long[] page = new long[0];
  private long pageNumber = -1;

  /** The offset of the current second, cached because most events fall into the same one. */
  private int pageOffset;

  private double fromMs;
  private double untilMs;

  void add(TokenEvents events) {
    long tokensPerEvent = (long) events.requestCount() * events.tokensPerEvent();
    for (int from = 0; from < events.eventCount(); ) {
      double timeMs = events.getTimeMs(from);
      if (timeMs < fromMs || timeMs >= untilMs) {
        selectSecond(timeMs);
      }
      int to = events.findLowerBound(untilMs, from + 1);
      page[pageOffset] += tokensPerEvent * (to - from);
      from = to;
    }
  }

  private void selectSecond(double timeMs) {
    long second = (long) ((timeMs + EPSILON_MS) / 1000);
    fromMs = second * 1000.0 - EPSILON_MS;
    untilMs = fromMs + 1000;
    pageOffset = (int) (second % SECONDS_PER_PAGE);
    if (second / SECONDS_PER_PAGE != pageNumber) {
      pageNumber = second / SECONDS_PER_PAGE;
      page = pages.computeIfAbsent(pageNumber, _ -> new long[SECONDS_PER_PAGE]);
    }
  }

  long getPeak() {
    return pages.values().stream().flatMapToLong(Arrays::stream).max().orElse(0);
  }

  /** Aggregates the range's whole seconds into at most {@code maxIntervals} equal intervals. */
  public List<RateInterval> getIntervals(double startMs, double endMs, int maxIntervals) {
    long firstSecond = (long) Math.ceil(startMs / 1000);
    long secondCount = Math.max(0, (long) (endMs / 1000) - firstSecond);
    long intervalLength = Math.max(1, Math.ceilDiv(secondCount, maxIntervals));
    long intervalCount = Math.ceilDiv(secondCount, intervalLength);
    var statistics = Stream.generate(LongSummaryStatistics::new).limit(intervalCount).toList();
    pages.forEach((pageIndex, counts) -> {
      for (int i = 0; i < counts.length; i++) {
        long second = pageIndex * SECONDS_PER_PAGE + i - firstSecond;
        if (second >= 0 && second < secondCount) {
          statistics.get((int) (second / intervalLength)).accept(counts[i]);
        }
      }
    });
    List<RateInterval> intervals = new ArrayList<>();
    for (LongSummaryStatistics stats : statistics) {
      long start = firstSecond + intervals.size() * intervalLength;
      long size = Math.min(intervalLength, firstSecond + secondCount - start);
      double mean = (double) stats.getSum() / size;
      long min = stats.getCount() < size ? 0 : stats.getMin();
      intervals.add(new RateInterval(start * 1000.0, (start + size) * 1000.0, mean, min));
    }
    return intervals;
  }
}
