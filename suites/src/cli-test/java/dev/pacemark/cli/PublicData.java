package dev.pacemark.cli;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.EnabledIf;

/** The public data sets, which are in {@code shared/public} next to the checkout. */
final class PublicData {
  static final Path DIRECTORY = Path.of("../../shared/public").toAbsolutePath().normalize();

  /** Skips a test class if the public data sets are absent. */
  @Target(ElementType.TYPE)
  @Retention(RetentionPolicy.RUNTIME)
  @EnabledIf(
      value = "dev.pacemark.cli.PublicData#isAvailable",
      disabledReason = "the directory ../shared/public does not exist")
  @interface Required {}

  private PublicData() {}

  static boolean isAvailable() {
    return Files.isDirectory(DIRECTORY);
  }
}
