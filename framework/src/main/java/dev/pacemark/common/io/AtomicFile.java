package dev.pacemark.common.io;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.APPEND;
import static java.util.Objects.requireNonNull;

import java.io.BufferedWriter;
import java.io.IOException;
import java.io.OutputStream;
import java.io.OutputStreamWriter;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.UUID;
import org.apache.commons.io.function.IOConsumer;
import tools.jackson.core.exc.JacksonIOException;

/** Writes files atomically: a concurrent read, a crash or a full disk sees no partial content. */
public final class AtomicFile {

  private static final int MAX_COPY_BYTES = 128 << 10;

  private AtomicFile() {}

  public static void write(Path file, String text) {
    write(file, out -> out.write(text));
  }

  public static void write(Path file, IOConsumer<Writer> content) {
    replace(file, tempFile -> writeUtf8(tempFile, content));
  }

  /**
   * Appends complete lines to an existing {@code file}. Copying a large file on every append would
   * take quadratic time, so it is appended to in place and truncated again on failure.
   */
  public static void append(Path file, String text) {
    long size = file.toFile().length();
    if (size < MAX_COPY_BYTES) {
      replace(file, temp -> writeUtf8(Files.copy(file, temp), out -> out.write(text), APPEND));
      return;
    }
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      try {
        out.seek(size);
        out.write(text.getBytes(UTF_8));
      } catch (IOException e) {
        out.setLength(size);
        throw e;
      }
    } catch (IOException e) {
      throw createWriteError(file, e);
    }
  }

  /** An unpaired surrogate, as in a truncated server message, is written as "?". */
  private static void writeUtf8(Path tempFile, IOConsumer<Writer> content, OpenOption... options)
      throws IOException {
    // Close the stream separately: a failed flush would leave it open and its disk space in use.
    try (OutputStream bytes = Files.newOutputStream(tempFile, options);
        Writer out = new BufferedWriter(new OutputStreamWriter(bytes, UTF_8))) {
      content.accept(out);
    }
  }

  /** Calls {@code writer} with a temporary path, then renames that file to {@code file}. */
  public static void replace(Path file, IOConsumer<Path> writer) {
    Path tempFile = file.toAbsolutePath().resolveSibling("." + UUID.randomUUID() + ".tmp");
    try {
      Files.createDirectories(tempFile.getParent());
      try {
        writer.accept(tempFile);
        Files.move(tempFile, file, StandardCopyOption.ATOMIC_MOVE);
      } finally {
        Files.deleteIfExists(tempFile);
      }
    } catch (IOException e) {
      throw createWriteError(file, e);
    } catch (JacksonIOException e) {
      throw createWriteError(file, requireNonNull(e.getCause()));
    }
  }

  private static UncheckedIOException createWriteError(Path file, IOException e) {
    return new UncheckedIOException(
        "cannot write " + TextFile.formatPath(file) + " (" + e + ")", e);
  }
}
