package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Tests the {@code transport} command on real NCCL logs. */
@PublicData.Required
class PublicLogsIT {
  private static final Path LOG_DIRECTORY = PublicData.DIRECTORY.resolve("formats/nccl-log");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ib_selected_single_node.log    | mlx5_0,mlx5_1 | 0 | no channel in the log uses it
          ib_selected_single_node.log    | mlx5_0,mlx5_3 | 3 | but not mlx5_3
          ib_two_nodes_excerpt.log       |               | 0 | without GPUDirect
          ib_two_nodes_excerpt.log       | mlx5_0        | 3 | does not list its adapters
          socket_four_ranks_excerpt.log  |               | 3 | fell back to sockets
          """)
  void transportVerdictDependsOnSelectedNetwork(
      String logName, String hca, int expectedExitCode, String expectedMessage) {
    CliRunner.Result result =
        CliRunner.runWithExactArgs(
            Stream.of(
                    "transport",
                    LOG_DIRECTORY.resolve(logName).toString(),
                    hca == null ? null : "--hca=" + hca)
                .filter(Objects::nonNull)
                .toArray(String[]::new));

    assertThat(result.consoleOutput()).contains(expectedMessage);
    assertThat(result.exitCode()).isEqualTo(expectedExitCode);
  }
}
