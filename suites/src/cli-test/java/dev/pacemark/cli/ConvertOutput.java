package dev.pacemark.cli;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.csv.CSVParser;
import org.apache.commons.csv.CSVRecord;

/** The exit code, stdout ({@code csv}) and stderr ({@code consoleOutput}) of {@code convert}. */
record ConvertOutput(int exitCode, String csv, String consoleOutput) {

  static ConvertOutput runConvert(Object... files) {
    String[] args =
        Stream.concat(Stream.of("convert"), Stream.of(files).map(String::valueOf))
            .toArray(String[]::new);
    StringWriter csv = new StringWriter();
    StringWriter consoleOutput = new StringWriter();
    int exitCode =
        Pacemark.createCommandLine(args)
            .setOut(new PrintWriter(csv))
            .setErr(new PrintWriter(consoleOutput, true))
            .execute(args);
    return new ConvertOutput(exitCode, csv.toString(), consoleOutput.toString());
  }

  List<Map<String, String>> parseRows() {
    return parseCsv(csv);
  }

  static List<Map<String, String>> parseCsv(String csv) {
    try (CSVParser parser = CSVParser.parse(csv, CSVFormat.DEFAULT.builder().setHeader().get())) {
      return parser.stream().map(CSVRecord::toMap).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
