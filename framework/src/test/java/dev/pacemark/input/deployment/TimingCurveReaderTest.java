package dev.pacemark.input.deployment;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.Sha256;
import dev.pacemark.common.json.JsonObject;
import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.TimingCurve;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimingCurveReaderTest {
  private static final String CURVE_JSON =
      """
      {"version": 1, "replaces": ["all_reduce"], "x": "bytes",
       "variants": {"raw": {"tp4": [[8, 2], [4, 1]]},
                    "drop_mean": {"tp4": [[4, 0.5]]}}}
      """;

  @TempDir private Path directory;

  private TimingCurve readCurve(String content, String variant) throws IOException {
    return TimingCurveReader.read(
        Files.writeString(directory.resolve("curve"), content), variant, Set.of());
  }

  @Test
  void variantIsSelectedByName() throws IOException {
    assertThat(readCurve("// measured\n" + CURVE_JSON, "raw").getPoints(4))
        .containsExactly(Map.entry(4.0, 1.0), Map.entry(8.0, 2.0));
    assertThatThrownBy(() -> readCurve(CURVE_JSON, ""))
        .hasMessageContaining("curve:2: name the variant to use; the curve has [raw, drop_mean]");
    assertThatThrownBy(() -> readCurve(CURVE_JSON, "p50")).hasMessageContaining("no variant 'p50'");
  }

  @Test
  void csvSizeColumnDeterminesReplacedOperators() throws IOException {
    assertThat(readCurve("tp,bytes,ms\n2,4,1\n", "").operators())
        .containsExactly(Operator.ALL_REDUCE);
    TimingCurve moeCurve = readCurve("Measured\r\n\r\nTP;Tokens;ms\r\n2;4;0,25\r\n", "");

    assertThat(moeCurve.operators()).isEqualTo(TimingCurveReader.FUSED_MOE);
    assertThat(moeCurve.getPoints(2)).containsExactly(Map.entry(4.0, 0.25));
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"points\": []}", "[[1, 2]]", "size,us\n1,2\n", "tp,ms\n1,2\n"})
  void unknownFormatErrorListsSupportedFormats(String content) {
    assertThatThrownBy(() -> readCurve(content, ""))
        .hasMessageContainingAll("curve", "\"variants\": {", "tp,bytes,ms");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "all_reduce|allreduce|curve:1: unknown operator 'allreduce'",
        "bytes|kb|curve:1: 'x' must be bytes or tokens",
        "\"version\": 1|\"version\": 2|maximum supported version is 1",
        "[8, 2]|[4, 2]|curve:2: the size 4 has two different times",
        "[8, 2]|[8, -2]|curve:2: a point's size and time",
        "[8, 2]|[8, NaN]|curve:2: a point's size and time",
        "[8, 2]|[8]|curve:2: expected a tensor-parallel size with pairs"
      })
  void invalidCurveIsReportedWithLineNumber(String original, String replacement, String message) {
    assertThatThrownBy(() -> readCurve(CURVE_JSON.replace(original, replacement), "raw"))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }

  @Test
  void listedCurveMustMatchSha256() throws IOException {
    String hash = Sha256.hash(readCurve(CURVE_JSON, "raw").file());
    String listTemplate =
        "{\"curves\": [{\"file\": \"curve\", \"variant\": \"raw\", \"file_sha256\": \"%s\"}]}";
    Path file = directory.resolve("list.json");

    assertThat(
            TimingCurveReader.readList(
                JsonObject.read(Files.writeString(file, listTemplate.formatted(hash))), "curves"))
        .hasSize(1);
    assertThatThrownBy(() ->
            TimingCurveReader.readList(
                JsonObject.read(Files.writeString(file, listTemplate.formatted("ab"))), "curves"))
        .hasMessageContaining("curve has the SHA-256 hash " + hash + ", but file_sha256 says ab");
  }

  @Test
  void twoCurvesForSameOperatorAreRejected() throws IOException {
    List<TimingCurve> curves =
        List.of(readCurve(CURVE_JSON, "raw"), readCurve(CURVE_JSON, "drop_mean"));

    assertThatThrownBy(() -> TimingCurve.requireDisjoint(curves))
        .hasMessageContaining("both replace all_reduce");
  }
}
