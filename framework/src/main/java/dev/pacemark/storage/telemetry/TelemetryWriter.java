package dev.pacemark.storage.telemetry;

import dev.pacemark.common.csv.CsvWriter;
import dev.pacemark.common.csv.TimestampCodec;
import dev.pacemark.common.io.AtomicFile;
import dev.pacemark.model.telemetry.SampleBuffer;
import dev.pacemark.model.telemetry.SeriesKey;
import dev.pacemark.model.telemetry.Telemetry;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes {@code telemetry.csv}. */
public final class TelemetryWriter {
  public static final String FILE_NAME = "telemetry.csv";

  static final String INTERVAL_COLUMN = "interval_s";

  private TelemetryWriter() {}

  /** Appends {@code telemetry} to {@code file}, which never contains a partial row. */
  public static void append(Path file, Telemetry telemetry) {
    if (!Files.exists(file)) {
      AtomicFile.write(file, "time,node,device,metric,value," + INTERVAL_COLUMN + "\n");
    }
    telemetry
        .buffers()
        .forEach((series, buffer) -> AtomicFile.append(file, formatRows(series, buffer)));
  }

  private static String formatRows(SeriesKey series, SampleBuffer buffer) {
    String keyCells =
        CsvWriter.FORMAT.format(
            CsvWriter.escapeFormula(series.node()),
            CsvWriter.escapeFormula(series.device()),
            CsvWriter.escapeFormula(series.metric()));
    StringBuilder rows = new StringBuilder();
    for (int i = 0; i < buffer.size(); i++) {
      String time = TimestampCodec.format(TimestampCodec.fromSeconds(buffer.getTimeSeconds(i)));
      String value = CsvWriter.formatDecimal(buffer.getValue(i));
      double intervalSeconds = buffer.getIntervalSeconds(i);
      String interval = intervalSeconds > 0 ? CsvWriter.formatDecimal(intervalSeconds) : "";
      rows.append(String.join(",", time, keyCells, value, interval)).append('\n');
    }
    return rows.toString();
  }
}
