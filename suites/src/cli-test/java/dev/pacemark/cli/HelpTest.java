package dev.pacemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.commons.text.StringTokenizer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import picocli.CommandLine;

class HelpTest {

  static Stream<String> listCommandNames() {
    return flattenCommands(Pacemark.createCommandLine())
        .map(command -> command.getCommandSpec().qualifiedName());
  }

  private static Stream<CommandLine> flattenCommands(CommandLine command) {
    return Stream.concat(
        Stream.of(command),
        command.getSubcommands().values().stream().flatMap(HelpTest::flattenCommands));
  }

  @ParameterizedTest
  @MethodSource("listCommandNames")
  void helpEndsWithParsableExamples(String command) {
    CliRunner.Result helpResult = CliRunner.runWithExactArgs(splitArguments(command + " --help"));
    List<String> examples =
        helpResult
            .consoleOutput()
            .lines()
            .dropWhile(line -> !line.startsWith("Example"))
            .skip(1)
            .toList();

    assertThat(helpResult.exitCode()).isZero();
    // A wrapped example line could not be pasted into a shell.
    assertThat(examples).isNotEmpty().allMatch(line -> line.startsWith("  " + command + " "));
    for (String example : examples) {
      String[] arguments = splitArguments(example.replaceFirst(" > .*", ""));
      assertThat(Pacemark.createCommandLine(arguments).parseArgs(arguments).hasSubcommand())
          .isTrue();
    }
  }

  /** User scripts depend on these, so a released command or option must never be removed. */
  @Test
  void commandsAndOptionsMatchPublicListing() throws IOException {
    Stream<String> lines =
        flattenCommands(Pacemark.createCommandLine())
            .map(CommandLine::getCommandSpec)
            .map(command ->
                command.qualifiedName()
                    + " "
                    + String.join(" ", new TreeSet<>(command.optionsMap().keySet())));

    assertThat(lines)
        .containsExactlyElementsOf(Files.readAllLines(Path.of("src/test/public-options.txt")));
  }

  @Test
  void noArgumentsPrintsCommandList() {
    CliRunner.Result result = CliRunner.runWithExactArgs();

    assertThat(result.exitCode()).isEqualTo(2);
    assertThat(result.consoleOutput()).contains("Commands:", "calibrate", "Examples:");
  }

  @Test
  void bashCompletesCommandsAndOptions(@TempDir Path tempDirectory) throws IOException {
    String scriptFile =
        new CliRunner(tempDirectory)
            .writeFile("script", CliRunner.runWithExactArgs("completion").consoleOutput());

    assertThat(getCompletions(scriptFile, "cal")).isEqualTo("calibrate");
    assertThat(getCompletions(scriptFile, "calibrate --hol")).isEqualTo("--holdout");
    assertThat(getCompletions(scriptFile, "baseline acc")).isEqualTo("accept");
  }

  private static String getCompletions(String scriptFile, String partialCommand)
      throws IOException {
    String completionCommand =
        """
        source "$1"; COMP_LINE="pacemark $2"; COMP_WORDS=($COMP_LINE)
        COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _complete_pacemark; echo "${COMPREPLY[@]}"
        """;
    Process bash =
        new ProcessBuilder("bash", "-c", completionCommand, "bash", scriptFile, partialCommand)
            .start();
    return new String(bash.getInputStream().readAllBytes(), UTF_8).strip();
  }

  private static String[] splitArguments(String line) {
    return new StringTokenizer(line.replaceFirst("pacemark", ""), ' ', '\'').getTokenArray();
  }
}
