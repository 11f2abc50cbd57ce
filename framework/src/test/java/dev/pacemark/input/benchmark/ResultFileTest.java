package dev.pacemark.input.benchmark;

import static dev.pacemark.input.benchmark.BenchServingImporterTest.SGLANG_JSON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.input.benchmark.ResultFileReader.ResultFile;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResultFileTest {
  private ImportFixture fixture;

  @BeforeEach
  void createFixture(@TempDir Path directory) {
    fixture = new ImportFixture(directory);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"some words\n", "a,b\n1,2\n", "{\"model\": \"m\"}", "[2026-07-30] up\n", "[1, 2]"})
  void unknownFormatErrorListsSupportedFormats(String text) {
    assertThatThrownBy(() -> fixture.read(text))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("result: ", "SGLang", "vLLM", "GuideLLM", "AIPerf", "Frontier");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "\n"})
  void truncatedLastLineKeepsEarlierLines(String lineEnding) {
    for (int prefixLength = 1; prefixLength < SGLANG_JSON.strip().length(); prefixLength++) {
      ResultFile content =
          fixture.read(
              SGLANG_JSON + SGLANG_JSON + SGLANG_JSON.substring(0, prefixLength) + lineEnding);

      assertThat(content.rows()).hasSize(2);
      assertThat(content.notes()).singleElement().asString().contains(":3: the file ends");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "isl,osl,ttft_mean_ms,e2e_mean_ms\n1,1,5,6\n2,1,5",
        "{\"isl\": 1, \"osl\": 1, \"ttft_mean_ms\": 5}\n\n{\"isl\": 2, \"os"
      })
  void truncatedSummaryKeepsEarlierRows(String text) {
    assertThat(fixture.readRecording(text).table())
        .satisfies(table -> assertThat(table.getCases()).hasSize(1))
        .satisfies(
            table -> assertThat(table.getNotes()).singleElement().asString().contains(":3: "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          3.6}           | 3.6              | :2: not valid JSON
          "sk-hidden"    | sk_hidden        | :2: not valid JSON
          "duration": 2.0 | "duration": "soon" | :2: duration 'soon' is not a number
          "duration": 2.0 | "duration": [2]  | :2: duration '...' is not a number
          "duration": 2.0 | "time": 2.0      | :2: this record is not in the format of the rest
          ttft_ms": 140  | ttft_ms": -1     | :2: mean_ttft_ms '-1' is negative
          "completed": 8 | "completed": 1.5 | :2: completed '1.5' is not a count
          """)
  void invalidMiddleLineIsReportedWithLineNumber(
      String original, String replacement, String message) {
    assertThatThrownBy(() ->
            fixture.read(SGLANG_JSON + SGLANG_JSON.replace(original, replacement) + SGLANG_JSON))
        .hasMessageContaining(message)
        .hasMessageNotContaining("hidden");
  }

  @Test
  void commentLinesAreSkipped() {
    assertThat(fixture.read("// day one\n" + SGLANG_JSON + "# again\n" + SGLANG_JSON).rows())
        .hasSize(2);
  }

  @Test
  void fileWithoutCompleteRecordIsBadInput() {
    assertThatThrownBy(() -> fixture.read("{\n\"benchmarks\": [{"))
        .hasMessageContaining("result:1: the file ends in the middle of the JSON");
    assertThatThrownBy(() -> fixture.read("")).hasMessageContaining("the file is empty");
  }

  @Test
  void deeplyNestedJsonIsRejected() {
    assertThatThrownBy(() -> fixture.read("{\"a\": " + "[".repeat(100_000) + "1"))
        .hasMessageContaining("nesting depth");
  }

  @Test
  void summaryImportDropsOnlySecretColumns() {
    assertThat(
            fixture.readSingleRow(
                "isl,osl,ttft_mean_ms,API Key,hf_token,ms_per_token\n1,1,5,k,k,3\n"))
        .containsOnlyKeys("isl", "osl", "ttft_mean_ms", "ms_per_token");
  }
}
