package dev.pacemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@Timeout(60)
class ServeCommandTest {
  @TempDir Path tempDirectory;
  private final StringWriter consoleOutput = new StringWriter();

  private int runServe(String deploymentFile, String options) {
    return Pacemark.createCommandLine()
        .setErr(new PrintWriter(consoleOutput, true))
        .execute(
            Stream.concat(
                    Stream.of("serve", "--deployment", deploymentFile),
                    Stream.of(options.split(" ")))
                .toArray(String[]::new));
  }

  @Test
  void printsUrlAndServesUntilInterrupted() throws Exception {
    String deploymentFile = new CliRunner(tempDirectory).writeLinearDeployment("--page-size 4");
    FutureTask<Integer> serveTask =
        new FutureTask<>(() -> runServe(deploymentFile, "--port 0 --time-scale 0.5"));
    Thread thread = new Thread(serveTask);
    thread.start();
    try {
      await().atMost(Duration.ofMinutes(1)).until(() -> consoleOutput.toString().endsWith("\n"));
      assertThat(consoleOutput.toString()).startsWith("Simulating analytic at http://127.0.0.1:");
      URI uri = URI.create(consoleOutput.toString().strip().split(" at ")[1] + "/server_info");
      try (InputStream responseBody = uri.toURL().openStream()) {
        assertThat(new String(responseBody.readAllBytes(), UTF_8))
            .contains("\"page_size\":4", "\"time_scale\":0.5");
      }
    } finally {
      thread.interrupt();
    }
    assertThat(serveTask.get()).isZero();
  }

  @Test
  void portInUseIsRejected() throws IOException {
    try (ServerSocket boundSocket = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
      assertThat(
              runServe(
                  new CliRunner(tempDirectory).writeLinearDeployment(""),
                  "--port " + boundSocket.getLocalPort()))
          .isEqualTo(2);
      assertThat(consoleOutput.toString())
          .contains("cannot listen on 127.0.0.1:" + boundSocket.getLocalPort());
    }
  }

  @ParameterizedTest
  @CsvSource({
    "'', --port 70000, --port",
    "'', --port 0 --time-scale 0, --time-scale",
    "'', --port 0 --time-scale NaN, --time-scale",
    "'', --port 0 --calibration absent.json, absent.json",
    "--dp-size 2 --enable-dp-attention, --port 0, must be a multiple of --dp-size",
    "--api-key, --port 0, --api-key takes one value"
  })
  void invalidInputIsRejectedWithCause(String serverArgs, String options, String expectedMessage)
      throws IOException {
    assertThat(runServe(new CliRunner(tempDirectory).writeLinearDeployment(serverArgs), options))
        .isEqualTo(2);
    assertThat(consoleOutput.toString()).contains(expectedMessage).doesNotContain("\tat ");
  }
}
