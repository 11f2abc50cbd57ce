package dev.pacemark.common.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.annotation.JsonProperty;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.AtomicFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class JsonTest {
  @TempDir private Path directory;

  record Range(@JsonProperty("low") int min, @JsonProperty("high") int max) {
    public int getWidth() {
      return max - min;
    }

    public boolean isEmpty() {
      return min > max;
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          2.5        | 2.5        | 2.5 | 2
          "3"        | 3          | 3   | 3
          "x"        | x          | 0   | 0
          true       | true       | 1   | 1
          null       | null       | 0   | 0
          [1]        | ''         | 0   | 0
          5000000000 | 5000000000 | 5e9 | 2147483647
          """)
  void coercesEveryNodeType(
      String json, String expectedString, double expectedDouble, int expectedInt) {
    JsonNode node = Json.MAPPER.readTree(json);

    assertThat(Json.coerceToString(node)).isEqualTo(expectedString);
    assertThat(Json.coerceToDouble(node)).isEqualTo(expectedDouble);
    assertThat(Json.coerceToInt(node)).isEqualTo(expectedInt);
  }

  @Test
  void rejectsIntegerOutsideDoubleRange() throws IOException {
    Path file = Files.writeString(directory.resolve("a.json"), "{\"ms\": " + "9".repeat(400) + "}");

    assertThatThrownBy(() -> JsonObject.read(file).getNonNegative("ms"))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("a.json:1");
  }

  @Test
  void serializesOnlyRecordComponentsInDeclarationOrder() {
    assertThat(Json.toTree(new Range(1, 2))).hasToString("{\"low\":1,\"high\":2}");
  }

  @Test
  void reportsInvalidEncodingAfterFirstBuffer() throws IOException {
    String text = "{\"a\": \"" + "x".repeat(100_000) + "é\"}";
    Path file = Files.writeString(directory.resolve("a.json"), text, StandardCharsets.ISO_8859_1);

    assertThatThrownBy(() -> JsonSequence.read(file, 1, 1, (_, _) -> false))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("not UTF-8");
  }

  @Test
  void reportsMapperWriteFailureAsIoError() {
    Path file = directory.resolve("a.json");

    assertThatThrownBy(
            () -> AtomicFile.replace(file, _ -> Json.MAPPER.writeValue(directory.toFile(), 1)))
        .isInstanceOf(UncheckedIOException.class)
        .hasMessageContainingAll("cannot write", "a.json");
  }
}
