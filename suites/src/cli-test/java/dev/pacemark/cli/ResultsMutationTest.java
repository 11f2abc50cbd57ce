package dev.pacemark.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.testing.MutationFuzzer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;
import org.apache.commons.io.file.PathUtils;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Corrupts a file in a results directory, and runs each command that reads such a directory. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ResultsMutationTest {
  /** One prefill of 10 + 10 * 0.1 ms and one decode step of 10.5 ms. */
  private static final Map<String, Double> ORIGINAL_METRICS =
      Map.of("ttft_mean_ms", 11.0, "tpot_mean_ms", 10.5, "e2e_mean_ms", 21.5);

  @TempDir private Path tempDirectory;
  private CliRunner cliRunner;
  private String[] runArgs;
  private Path validDirectory;
  private Path corruptDirectory;

  @BeforeEach
  void writeValidResults() throws IOException {
    cliRunner = new CliRunner(tempDirectory);
    runArgs =
        new String[] {
          "run",
          cliRunner.writeFile("cases.csv", "case_id,isl,osl\na,10,2\n"),
          "--deployment",
          cliRunner.writeLinearDeployment(""),
          "--summary-only"
        };
    validDirectory = cliRunner.run(runArgs).outputDirectory();
    corruptDirectory = tempDirectory.resolve("corrupt");
  }

  @ParameterizedTest
  @ValueSource(strings = {"report", "resume"})
  void headerWithMissingColumnIsRejected(String commandName) throws IOException {
    PathUtils.copyDirectory(validDirectory, corruptDirectory);
    Path summaryFile = corruptDirectory.resolve("summary.csv");
    Files.writeString(summaryFile, Files.readString(summaryFile).replace("elapsed_s,", ""));

    CliRunner.Result result = runCommand(commandName);

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.consoleOutput()).contains("summary.csv", "more cells than the header");
  }

  @ParameterizedTest
  @CsvSource({
    "report,run.json",
    "report,summary.csv",
    "resume,run.json",
    "resume,summary.csv",
    "compare,run.json",
    "accept,summary.csv"
  })
  void commandRejectsCorruptResultsOrOutputsCorrectMetrics(String commandName, String fileName)
      throws Exception {
    new MutationFuzzer(
            Files.readString(validDirectory.resolve(fileName), ISO_8859_1),
            input -> {
              if (Files.exists(corruptDirectory)) {
                PathUtils.delete(corruptDirectory);
              }
              PathUtils.copyDirectory(validDirectory, corruptDirectory);
              Files.write(corruptDirectory.resolve(fileName), input);
              CliRunner.Result result = runCommand(commandName);
              assertThat(result.consoleOutput()).isNotBlank().doesNotContain("\tat ", "Exception");
              assertThat(result.exitCode()).as(result.consoleOutput()).isIn(0, 2, 4);
              return result.exitCode() == 0 ? verifyOutput(commandName, result) : "";
            })
        .fuzzRandomly(12)
        .assertNoFailures();
  }

  private CliRunner.Result runCommand(String commandName) {
    String input = corruptDirectory.toString();
    return switch (commandName) {
      case "report" -> cliRunner.run("report", input, "--summary-only");
      case "resume" ->
          cliRunner.runWithOutputDirectory(corruptDirectory, ArrayUtils.add(runArgs, "--resume"));
      case "compare" ->
          cliRunner.run("compare", input, validDirectory.toString(), "--summary-only");
      default ->
          CliRunner.runWithExactArgs(
              "baseline",
              "accept",
              input,
              "--to",
              tempDirectory.resolve("baselines").toString(),
              "--replace");
    };
  }

  /** Asserts that a successful command wrote the correct metric values, and returns them. */
  private String verifyOutput(String commandName, CliRunner.Result result) throws IOException {
    List<Map<String, Double>> actual =
        switch (commandName) {
          case "compare" ->
              List.of(
                  parseMetrics(
                      result.readCsv("comparison.csv").stream()
                          .collect(toMap(row -> row.get("metric"), row -> row.get("baseline")))));
          case "accept" -> readMetrics(tempDirectory.resolve("baselines/analytic/sim"));
          default -> readMetrics(result.outputDirectory());
        };
    if (commandName.equals("report") || commandName.equals("accept")) {
      // These commands copy rows, which users may edit, so the mutated values are the correct ones.
      assertThat(actual).isEqualTo(readMetrics(corruptDirectory));
    } else {
      assertThat(actual).containsOnly(ORIGINAL_METRICS);
    }
    return actual.toString();
  }

  /** Parses a summary independently of Pacemark. Fails if a row has the wrong cell count. */
  private static List<Map<String, Double>> readMetrics(Path directory) throws IOException {
    try (CSVParser parser =
        CSVParser.parse(
            directory.resolve("summary.csv"),
            ISO_8859_1,
            CSVFormat.DEFAULT.builder().setHeader().get())) {
      List<Map<String, Double>> rows = new ArrayList<>();
      for (CSVRecord record : parser) {
        assertThat(record.size()).as("cell count").isEqualTo(parser.getHeaderNames().size());
        boolean isRepeatedHeader = record.toList().contains("case_id");
        if (!isRepeatedHeader) {
          rows.add(parseMetrics(record.toMap()));
        }
      }
      return rows;
    }
  }

  private static Map<String, Double> parseMetrics(Map<String, String> row) {
    return ORIGINAL_METRICS.keySet().stream()
        .filter(column -> !row.getOrDefault(column, "").isEmpty())
        .collect(
            toMap(column -> column, column -> NumberUtils.toDouble(row.get(column), Double.NaN)));
  }
}
