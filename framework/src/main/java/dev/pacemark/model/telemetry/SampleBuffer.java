package dev.pacemark.model.telemetry;

import dev.pacemark.common.csv.TimestampCodec;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.hipparchus.util.MathArrays;

/** The samples of one series, in time order. */
public final class SampleBuffer {
  private final double[] timesSeconds;
  private final double[] values;

  /** For a rate, the duration that it covers, centered on its timestamp; else 0. */
  private final double[] intervalsSeconds;

  SampleBuffer(double[] timesSeconds, double[] values, double[] intervalsSeconds) {
    MathArrays.sortInPlace(timesSeconds, values, intervalsSeconds);
    this.timesSeconds = timesSeconds;
    this.values = values;
    this.intervalsSeconds = intervalsSeconds;
  }

  public int size() {
    return timesSeconds.length;
  }

  public double getTimeSeconds(int index) {
    return timesSeconds[index];
  }

  public double getValue(int index) {
    return values[index];
  }

  public double getIntervalSeconds(int index) {
    return intervalsSeconds[index];
  }

  Optional<SeriesStatistics> summarize(SeriesKey series, TimeWindow window) {
    SampleAccumulator accumulator = new SampleAccumulator(series);
    findIndexes(window)
        .forEach(i -> accumulator.add(timesSeconds[i], values[i], intervalsSeconds[i]));
    return accumulator.toStatistics();
  }

  TimeSeries toTimeSeries(SeriesKey series, TimeWindow window) {
    double startSeconds = TimestampCodec.toSeconds(window.start());
    SampleAccumulator accumulator = new SampleAccumulator(series);
    List<TimeSeries.Sample> samples = new ArrayList<>();
    for (int i : findIndexes(window).toArray()) {
      double offsetSeconds = timesSeconds[i] - startSeconds;
      accumulator
          .add(timesSeconds[i], values[i], intervalsSeconds[i])
          .ifPresent(value -> samples.add(new TimeSeries.Sample(offsetSeconds, value)));
    }
    return new TimeSeries(series.toReportedKey(), List.copyOf(samples));
  }

  private IntStream findIndexes(TimeWindow window) {
    return IntStream.range(
        findLowerBound(TimestampCodec.toSeconds(window.start())),
        findLowerBound(Math.nextUp(TimestampCodec.toSeconds(window.end()))));
  }

  private int findLowerBound(double timeSeconds) {
    int searchResult = Arrays.binarySearch(timesSeconds, timeSeconds);
    int index = searchResult < 0 ? -searchResult - 1 : searchResult;
    while (index > 0 && timesSeconds[index - 1] >= timeSeconds) {
      index--;
    }
    return index;
  }
}
