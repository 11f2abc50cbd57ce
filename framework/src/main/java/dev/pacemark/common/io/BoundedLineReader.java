package dev.pacemark.common.io;

import dev.pacemark.common.error.BadInputException;
import java.io.BufferedReader;
import java.io.FilterReader;
import java.io.IOException;
import java.io.Reader;

/** Rejects an overlong line while reading it, before it can exhaust the heap. */
public final class BoundedLineReader extends FilterReader {
  /** The maximum line length of a table or console log, in characters. */
  public static final int MAX_LINE_LENGTH = 1 << 20;

  private final String fileName;
  private final int maxLength;
  private long lineNumber = 1;
  private int lineLength;
  private boolean previousWasCr;

  private BoundedLineReader(Reader delegate, String fileName, int maxLength) {
    super(delegate);
    this.fileName = fileName;
    this.maxLength = maxLength;
  }

  public static BufferedReader of(Reader delegate, String fileName, int maxLength) {
    return new BufferedReader(new BoundedLineReader(delegate, fileName, maxLength));
  }

  @Override
  public int read(char[] buffer, int offset, int length) throws IOException {
    int count = in.read(buffer, offset, length);
    for (int i = offset; i < offset + count; i++) {
      if (buffer[i] == '\r' || buffer[i] == '\n') {
        lineNumber += previousWasCr && buffer[i] == '\n' ? 0 : 1;
        lineLength = 0;
      } else if (++lineLength > maxLength) {
        throw new BadInputException(
            fileName + ":" + lineNumber,
            "the line is longer than the limit of " + maxLength + " characters");
      }
      previousWasCr = buffer[i] == '\r';
    }
    return count;
  }
}
