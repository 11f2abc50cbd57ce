package dev.pacemark.common.io;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;

/** Computes SHA-256 hashes as hexadecimal strings. */
public final class Sha256 {
  private Sha256() {}

  public static String hash(String text) {
    return DigestUtils.sha256Hex(text);
  }

  public static String hash(Path file) {
    try (InputStream bytes = Files.newInputStream(file)) {
      return DigestUtils.sha256Hex(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(
          "cannot read " + TextFile.formatPath(file) + " (" + e + ")", e);
    }
  }

  public static String hash(byte[] bytes) {
    return DigestUtils.sha256Hex(bytes);
  }

  /** Hashes the paths, sizes and modification times in a file tree, without reading content. */
  public static String hashFileAttributes(Path root) throws IOException {
    StringJoiner lines = new StringJoiner("\n");
    try (Stream<Path> paths = Files.walk(root)) {
      for (Path path : paths.sorted().filter(Files::isRegularFile).toList()) {
        File file = path.toFile();
        lines.add(root.relativize(path) + " " + file.length() + " " + file.lastModified());
      }
    }
    return hash(lines.toString());
  }
}
