package dev.pacemark.live.cluster;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class LockOwnerTest {
  @Test
  void parsesAllFieldsOfVersion1Lock() throws IOException {
    String text = Files.readString(Path.of("src/test/resources/formats/1/lock.json")).strip();

    assertThat(LockOwner.parse(text))
        .isEqualTo(
            new LockOwner(
                "abc123",
                "user@host.example",
                4242,
                "20260730-100000",
                "lab",
                "2026-07-30T10:00:00Z",
                true));
  }
}
