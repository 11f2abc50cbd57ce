package dev.pacemark.input.config;

import dev.pacemark.common.error.BadInputException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * One partition of a run that is distributed over several machines.
 *
 * @param index from 1 to {@code count}
 */
public record Shard(int index, int count) {
  public static final Shard UNSHARDED = new Shard(1, 1);
  public static final int MAX_COUNT = 10_000;

  private static final Pattern PATTERN = Pattern.compile("(\\d{1,9})/(\\d{1,9})");

  public Shard {
    if (index < 1 || index > count || count > MAX_COUNT) {
      throw new BadInputException(
          "a shard is I/N, with I from 1 to N and N up to %d, not %d/%d"
              .formatted(MAX_COUNT, index, count));
    }
  }

  public static Shard parse(String text) {
    Matcher matcher = PATTERN.matcher(text);
    if (!matcher.matches()) {
      throw new BadInputException("a shard must be I/N, such as 1/4, not '" + text + "'");
    }
    return new Shard(Integer.parseInt(matcher.group(1)), Integer.parseInt(matcher.group(2)));
  }

  public boolean isUnsharded() {
    return count == 1;
  }

  /** Assigns work round-robin, since adjacent items tend to have similar durations. */
  public boolean contains(long itemIndex) {
    return Math.floorMod(itemIndex, count) == index - 1;
  }

  @Override
  public String toString() {
    return index + "/" + count;
  }
}
