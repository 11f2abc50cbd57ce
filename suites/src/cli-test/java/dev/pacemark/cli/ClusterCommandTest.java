package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the behavior of the cluster commands before they connect to a node. */
@DisabledOnOs(OS.WINDOWS)
class ClusterCommandTest {
  private static final String EXAMPLE_CLUSTER_FILE =
      CliRunner.RESOURCE_DIRECTORY.resolve("cluster.json").toString();

  @TempDir private Path tempDirectory;

  @Test
  void dryRunPrintsStepsInOrderWithoutApiKey() throws IOException {
    String deploymentFile =
        new CliRunner(tempDirectory).writeLinearDeployment("--api-key sk-hidden");
    CliRunner.Result result =
        CliRunner.runWithExactArgs(
            "run",
            "--cluster",
            EXAMPLE_CLUSTER_FILE,
            "--deployment",
            deploymentFile,
            "--dry-run",
            "--out",
            tempDirectory.resolve("out").toString());

    assertThat(result.exitCode()).as(result.consoleOutput()).isZero();
    assertThat(result.consoleOutput())
        .containsSubsequence(
            "# lock the head",
            "# check the worker",
            "--node-rank 1",
            "--node-rank 0",
            "# stop the head",
            "# stop the worker",
            "# unlock the head")
        .doesNotContain("sk-hidden");
    assertThat(tempDirectory.resolve("out")).doesNotExist();
  }

  @Test
  void deploymentIsRequiredForUpButNotForDown() {
    assertThat(
            CliRunner.runWithExactArgs(
                    "cluster", "down", "--cluster", EXAMPLE_CLUSTER_FILE, "--dry-run")
                .consoleOutput())
        .contains("stop_server")
        .doesNotContain("docker run");
    assertThat(
            CliRunner.runWithExactArgs(
                    "cluster", "up", "--cluster", EXAMPLE_CLUSTER_FILE, "--dry-run")
                .consoleOutput())
        .contains("bad input", "requires a deployment file");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          run --keep                          | --keep: requires a cluster
          run --resume                        | --resume: requires --out
          cluster restart --cluster lab.json  | the action must be up, check or down
          cluster up --cluster absent.json    | absent.json: no such file
          transport absent.log                | absent.log: no such file
          """)
  void invalidArgumentsAreRejected(String commandLine, String expectedMessage) {
    CliRunner.Result result = CliRunner.runWithExactArgs(commandLine.split(" "));

    assertThat(result.consoleOutput()).contains(expectedMessage);
    assertThat(result.exitCode()).isEqualTo(2);
  }

  @Test
  void transportPassesOnlyIfAllLogsPass() throws IOException {
    CliRunner cliRunner = new CliRunner(tempDirectory);
    String headLogFile =
        cliRunner.writeFile("head.log", "n:1:1 [0] NCCL INFO Using network IB\r\n");

    assertThat(CliRunner.runWithExactArgs("transport", headLogFile).exitCode()).isZero();
    assertThat(
            CliRunner.runWithExactArgs(
                    "transport", headLogFile, cliRunner.writeFile("worker.log", ""))
                .exitCode())
        .isEqualTo(3);
  }
}
