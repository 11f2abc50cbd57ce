package dev.pacemark.common.csv;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.TextFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;

/** Counts a table's rows before loading it, so that too many cannot exhaust the heap. */
public final class RowCounter {
  private long lineNumber = 1;
  private long rowCount;
  private boolean previousWasCr;
  private boolean lineClassified;

  private RowCounter() {}

  /** Counts the non-comment lines after {@code headerLine} that contain a letter or digit. */
  public static void checkRowLimit(int maxRows, Path file, int headerLine) throws IOException {
    if (Files.size(file) <= 2L * maxRows) {
      return;
    }
    RowCounter counter = new RowCounter();
    byte[] buffer = new byte[1 << 16];
    try (InputStream bytes = Files.newInputStream(file)) {
      for (int bytesRead = bytes.read(buffer); bytesRead >= 0; bytesRead = bytes.read(buffer)) {
        for (int i = 0; i < bytesRead; i++) {
          counter.processByte(buffer[i], headerLine);
        }
        if (counter.rowCount > maxRows) {
          throw new BadInputException(
              TextFile.formatPath(file), "the table has more rows than the limit of " + maxRows);
        }
      }
    }
  }

  private void processByte(byte nextByte, int headerLine) {
    if (nextByte == '\r' || nextByte == '\n') {
      lineNumber += previousWasCr && nextByte == '\n' ? 0 : 1;
      lineClassified = false;
    } else if (!lineClassified
        && (nextByte == '#' || (nextByte > 0 && Character.isLetterOrDigit(nextByte)))) {
      lineClassified = true;
      rowCount += nextByte != '#' && lineNumber > headerLine ? 1 : 0;
    }
    previousWasCr = nextByte == '\r';
  }
}
