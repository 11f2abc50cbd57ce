package dev.pacemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** Runs the CLI in this JVM, with its files in a temporary directory. */
record CliRunner(Path directory) {
  static final Path RESOURCE_DIRECTORY = Path.of("src", "test", "resources").toAbsolutePath();
  static final String TWO_NODE_DEPLOYMENT =
      RESOURCE_DIRECTORY.resolve("dsv4pro-2node.json").toString();
  static final String PHASE_1_RECORDING = RESOURCE_DIRECTORY.resolve("phase1.csv").toString();
  static final String PHASE_2_RECORDING = RESOURCE_DIRECTORY.resolve("phase2.csv").toString();

  record Result(int exitCode, String consoleOutput, Path outputDirectory) {
    List<Map<String, String>> readCsv(String fileName) throws IOException {
      try (CSVParser parser =
          CSVParser.parse(
              outputDirectory.resolve(fileName),
              UTF_8,
              CSVFormat.DEFAULT.builder().setHeader().get())) {
        return parser.stream().map(CSVRecord::toMap).toList();
      }
    }

    double readSummaryValue(String caseId, String column) throws IOException {
      return Double.parseDouble(
          readCsv("summary.csv").stream()
              .filter(row -> row.get("case_id").equals(caseId))
              .findFirst()
              .orElseThrow()
              .get(column));
    }
  }

  String writeFile(String fileName, String content) throws IOException {
    return Files.writeString(directory.resolve(fileName), content).toString();
  }

  /** Writes a deployment: 10 ms per step, 0.1 ms per prompt token, 0.5 ms per decoding request. */
  String writeLinearDeployment(String serverArgs) throws IOException {
    return writeFile(
        "linear.json",
        """
        {"name": "analytic", "engine": "sglang", "args": "%s",
         "cost": {"linear": {"step_ms": 10, "prefill_token_ms": 0.1, "decode_request_ms": 0.5}}}
        """
            .formatted(serverArgs));
  }

  /** Runs with a new output directory and {@code --no-report}, because HTML takes seconds. */
  Result run(String... args) {
    return runWithOutputDirectory(
        directory.resolve(UUID.randomUUID().toString()),
        Stream.concat(Stream.of(args), Stream.of("--no-report")).toArray(String[]::new));
  }

  /** Runs with {@code args} only. Captures both stdout and stderr as console output. */
  static Result runWithExactArgs(String... args) {
    StringWriter consoleOutput = new StringWriter();
    int exitCode =
        Pacemark.createCommandLine()
            .setOut(new PrintWriter(consoleOutput, true))
            .setErr(new PrintWriter(consoleOutput, true))
            .execute(args);
    return new Result(exitCode, consoleOutput.toString(), Path.of(""));
  }

  Result runWithOutputDirectory(Path outputDirectory, String... args) {
    StringWriter consoleOutput = new StringWriter();
    int exitCode =
        Pacemark.createCommandLine(args)
            .setErr(new PrintWriter(consoleOutput, true))
            .execute(
                Stream.concat(Stream.of(args), Stream.of("--out", outputDirectory.toString()))
                    .toArray(String[]::new));
    return new Result(exitCode, consoleOutput.toString(), outputDirectory);
  }
}
