package dev.pacemark.common.csv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.common.csv.TableReader.TableSchema;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.AtomicFile;
import dev.pacemark.common.io.BoundedLineReader;
import dev.pacemark.common.io.TextFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TableReaderTest {
  @TempDir private Path directory;

  private String readProblems(String text) throws IOException {
    ProblemCollector problems = new ProblemCollector();
    TableReader.read(Files.writeString(directory.resolve("t.csv"), text), List.of("isl"), problems);
    return problems.toList().toString();
  }

  @Test
  void readFirstRowIgnoresErrorsInLaterBatches() throws IOException {
    Path file =
        Files.writeString(directory.resolve("t.csv"), "isl\n7\n" + "1\n".repeat(20_000) + "\"");
    TableSchema schema = new TableSchema(List.of(List.of("isl")), Set.of(), 1);

    assertThat(TableReader.readFirstRow(file, schema).orElseThrow().getInt("isl")).hasValue(7);
    assertThat(readProblems(Files.readString(file)))
        .contains("t.csv:20003: a double quote is not closed");
  }

  @Test
  void truncatedRowAfterFullBatchIsReported() throws IOException {
    assertThat(readProblems("isl,osl\n" + "1,1\n".repeat(10_000) + "1"))
        .contains("t.csv:10002: the file ends in the middle");
  }

  @Test
  void rowAboveHeaderAndUnitsRowAreReported() throws IOException {
    assertThat(readProblems("8,2\nisl,osl\n9,2\n"))
        .contains("t.csv:1: this data row is above the header");
    assertThat(readProblems("isl,osl\ntokens,-\n9,2\n"))
        .contains("t.csv:2: this row contains units");
  }

  @Test
  void sizeLimitsAreEnforcedAtExactBoundary() throws IOException {
    String rows = "A title\nisl\n" + "1\n".repeat(TableReader.MAX_ROWS) + ",,\n# a remark\n";
    assertThat(readProblems(rows)).isEqualTo("[]");
    assertThat(readProblems(rows + "1\n")).contains("more rows than the limit of 100000");

    String line = "isl\r\n1\r\n" + "1".repeat(BoundedLineReader.MAX_LINE_LENGTH);
    assertThat(readProblems(line)).isEqualTo("[]");
    assertThat(readProblems(line + "1")).contains("t.csv:3: the line is longer than the limit");

    String columns = IntStream.range(1, 2000).mapToObj(i -> ",c" + i).collect(Collectors.joining());
    assertThat(readProblems("isl" + columns + "\n1\n")).isEqualTo("[]");
    assertThat(readProblems("isl,x" + columns + "\n1\n"))
        .contains("2001 columns, and the limit is 2000");
  }

  @Test
  void deviceFileIsRejectedWithoutReading() {
    assertThatThrownBy(() -> TextFile.read(Path.of("/dev/zero")))
        .hasMessageContaining("a pipe or a device");
  }

  @Test
  void appendToLargeFileWithUnpairedSurrogateKeepsContent() {
    Path file = directory.resolve("long.csv");
    String initialRows = "row\n".repeat(50_000);
    AtomicFile.write(file, "\ud83d\n" + initialRows);
    AtomicFile.append(file, "last\n");

    assertThat(TextFile.read(file)).isEqualTo("?\n" + initialRows + "last\n");
  }
}
