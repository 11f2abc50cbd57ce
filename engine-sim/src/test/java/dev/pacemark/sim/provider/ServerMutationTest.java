package dev.pacemark.sim.provider;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.json.Json;
import dev.pacemark.input.deployment.DeploymentFile;
import dev.pacemark.sim.server.SimServer;
import dev.pacemark.testing.MutationFuzzer;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Fuzzes the request parsers of the simulator's HTTP server. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ServerMutationTest {

  @TempDir private Path tempDirectory;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          /generate            | {'input_ids': [5, 6], 'priority': 1, 'sampling_params': {'max_new_tokens': 3, 'ignore_eos': true}}
          /v1/completions      | {'model': 'm', 'prompt': 'a b', 'max_tokens': 3, 'n': 1, 'stream': false, 'stream_options': {'include_usage': true}}
          /v1/chat/completions | {'model': 'm', 'messages': [{'role': 'user', 'content': [{'type': 'text', 'text': 'a'}]}], 'max_tokens': 3}
          """)
  void serverAcceptsOrRejectsMutatedRequestsWithoutCrashing(String path, String body)
      throws Exception {
    Path deploymentFile =
        Files.writeString(
            tempDirectory.resolve("linear.json"),
            """
            {"name": "linear", "engine": "sglang",
             "cost": {"linear": {"step_ms": 10, "prefill_token_ms": 0.1, "decode_request_ms": 0.5}}}
            """);
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    try (SimServer server = SimServer.start(DeploymentFile.read(deploymentFile), 1e-4)) {
      new MutationFuzzer(
              body.replace('\'', '"'),
              input -> {
                HttpResponse<String> response =
                    client.send(
                        HttpRequest.newBuilder(server.getUri().resolve(path))
                            .timeout(Duration.ofMinutes(1))
                            .header("Content-Type", "application/json")
                            .POST(HttpRequest.BodyPublishers.ofByteArray(input))
                            .build(),
                        HttpResponse.BodyHandlers.ofString());
                assertThat(response.statusCode()).as(response.body()).isIn(200, 400, 422);
                return response.statusCode() != 200
                    ? ""
                    : "tokens: "
                        + Json.parseObjectOrMissing(response.body())
                            .findValuesAsString("completion_tokens");
              })
          .fuzzRandomly(80)
          .corruptNumbers(8)
          .assertNoFailures();
    }
  }
}
