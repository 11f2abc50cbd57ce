package dev.pacemark.report.summary;

import com.fasterxml.jackson.annotation.JsonProperty;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The most recent runs of one test, oldest first.
 *
 * @param lastPass null if no run has passed; can be older than all of {@code runs}
 */
public record TestHistory(
    @JsonProperty("runs") List<TestHistory.RunEntry> runs,
    @JsonProperty("lastPass") @JsonSetter(nulls = Nulls.SET)
        TestHistory.@Nullable PassingRun lastPass) {
  public static final TestHistory EMPTY = new TestHistory(List.of(), null);
  static final int MAX_RUNS = 30;

  /**
   * The result of the test in one run.
   *
   * @param runMs the start time of the whole run
   * @param load metrics are comparable only between entries with equal loads
   */
  public record RunEntry(
      @JsonProperty("runMs") long runMs,
      @JsonProperty("verdict") TestStatus status,
      @JsonProperty("load") String load,
      @JsonProperty("figures") Map<String, Double> metrics) {
    public boolean isPassed() {
      return status == TestStatus.PASSED;
    }
  }

  /** The time and environment of a run in which the test passed. */
  public record PassingRun(
      @JsonProperty("runMs") long runMs,
      @JsonProperty("setup") TestSummary.Environment environment) {}
}
