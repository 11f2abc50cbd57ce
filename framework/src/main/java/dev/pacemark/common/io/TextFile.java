package dev.pacemark.common.io;

import static dev.pacemark.common.io.BoundedLineReader.MAX_LINE_LENGTH;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ErrorCode;
import dev.pacemark.common.error.ProblemCollector;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import org.apache.commons.io.IOUtils;
import org.apache.commons.io.function.IOFunction;

/** Reads input text files, and formats their paths for messages. */
public final class TextFile {
  public static final int MAX_SIZE_MIB = 16;

  private static final String NOT_FOUND = "no such file";
  private static final String IS_DIRECTORY = "expected a file, but this is a directory";

  private TextFile() {}

  /** Reads {@code file} as UTF-8, without a byte order mark. */
  public static String read(Path file) {
    return read(file, MAX_SIZE_MIB, IOUtils::toString);
  }

  /** Streams {@code file} to {@code parser}, so that it need not fit in memory. */
  public static <T> T read(Path file, int maxSizeMib, IOFunction<BufferedReader, T> parser) {
    String name = formatPath(file);
    try {
      if (Files.isDirectory(file)) {
        throw new BadInputException(name, IS_DIRECTORY);
      }
      if (Files.exists(file) && !Files.isRegularFile(file)) {
        throw new BadInputException(
            name, "this is a pipe or a device, which cannot be read twice; save it to a file");
      }
      if (Files.size(file) > (long) maxSizeMib << 20) {
        throw new BadInputException(
            name, "the file is larger than the limit of " + maxSizeMib + " MiB");
      }
      try (BufferedReader reader = Files.newBufferedReader(file)) {
        reader.mark(1);
        if (reader.read() != '\uFEFF') {
          reader.reset();
        }
        return parser.apply(reader);
      } catch (UncheckedIOException e) {
        throw e.getCause();
      }
    } catch (NoSuchFileException _) {
      throw new BadInputException(ErrorCode.FILE_NOT_FOUND, name, NOT_FOUND);
    } catch (CharacterCodingException _) {
      throw new BadInputException(name, "the file is not UTF-8 text; save it as UTF-8");
    } catch (IOException e) {
      throw new BadInputException(name, "the file cannot be read (" + e + ")");
    }
  }

  /** Streams {@code file} to {@code parser}, enforcing the maximum line length. */
  public static <T> T readLines(Path file, int maxSizeMib, IOFunction<BufferedReader, T> parser) {
    String name = formatPath(file);
    return read(
        file, maxSizeMib, in -> parser.apply(BoundedLineReader.of(in, name, MAX_LINE_LENGTH)));
  }

  /** Whether the non-empty {@code file} ends in a line break; if not, it may be truncated. */
  public static boolean endsInLineBreak(Path file) throws IOException {
    try (InputStream bytes = Files.newInputStream(file)) {
      bytes.skipNBytes(Files.size(file) - 1);
      int lastByte = bytes.read();
      return lastByte == '\n' || lastByte == '\r';
    }
  }

  /** Returns the path relative to the working directory if inside it, else the absolute path. */
  public static String formatPath(Path file) {
    Path workingDirectory = Path.of("").toAbsolutePath();
    Path absolute = file.toAbsolutePath().normalize();
    boolean isInside = absolute.startsWith(workingDirectory) && !absolute.equals(workingDirectory);
    return (isInside ? workingDirectory.relativize(absolute) : absolute).toString();
  }

  /** Adds a problem for each of {@code files} that is not a regular file; reads none. */
  public static void checkFilesExist(Collection<Path> files, ProblemCollector problems) {
    for (Path file : files) {
      if (Files.isDirectory(file)) {
        problems.add(formatPath(file), IS_DIRECTORY);
      } else if (!Files.isRegularFile(file)) {
        problems.add(ErrorCode.FILE_NOT_FOUND, formatPath(file), NOT_FOUND);
      }
    }
  }

  /** Resolves a user-supplied {@code path}, reporting an invalid one as bad input. */
  public static Path resolve(Path directory, String path) {
    try {
      return directory.resolve(path);
    } catch (InvalidPathException e) {
      throw new BadInputException("invalid path: " + e.getReason());
    }
  }
}
