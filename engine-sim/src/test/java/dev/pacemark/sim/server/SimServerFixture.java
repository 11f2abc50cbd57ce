package dev.pacemark.sim.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.pacemark.model.deployment.CostModelSource;
import dev.pacemark.model.deployment.DeploymentSpec;
import dev.pacemark.model.deployment.ServerArgs;
import dev.pacemark.model.deployment.ServingEngine;
import java.io.IOException;
import java.net.Socket;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.ObjectMapper;

/** A server on loopback, and a client for it. Bodies are written with single quotes. */
record SimServerFixture(SimServer server) implements AutoCloseable {
  private static final HttpClient CLIENT = HttpClient.newHttpClient();

  record RawResponse(int status, String body) {
    JsonNode parseJson() {
      return parse(body);
    }

    List<JsonNode> parseEvents() {
      assertThat(body).endsWith("data: [DONE]\n\n");
      return body.lines()
          .filter(line -> line.startsWith("data: {"))
          .map(line -> parse(line.substring(6)))
          .toList();
    }

    JsonNode getLastEvent() {
      return parseEvents().get(parseEvents().size() - 1);
    }
  }

  /** Every step takes {@code stepMs} on the wall clock. */
  static SimServerFixture start(String args, double stepMs) {
    DeploymentSpec deployment =
        new DeploymentSpec(
            Optional.empty(),
            "lab",
            ServingEngine.SGLANG,
            "tiny",
            "",
            ServerArgs.parse(args, "lab.json:3"),
            new CostModelSource.Linear(10, 0, 0));
    return new SimServerFixture(SimServer.start(deployment, stepMs / 10));
  }

  static SimServerFixture start(String args) {
    return start(args, 2);
  }

  static JsonNode parse(String json) {
    return new ObjectMapper().readTree(json);
  }

  HttpRequest.Builder newRequest(String path) {
    return HttpRequest.newBuilder(server.getUri().resolve(path));
  }

  RawResponse get(String path) {
    return send(newRequest(path)).join();
  }

  RawResponse post(String path, String body) {
    return send(newRequest(path)
            .header("Content-Type", "application/json")
            .POST(HttpRequest.BodyPublishers.ofString(body.replace('\'', '"'))))
        .join();
  }

  CompletableFuture<RawResponse> send(HttpRequest.Builder request) {
    return CLIENT
        .sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
        .thenApply(response -> new RawResponse(response.statusCode(), response.body()));
  }

  /** Starts a stream without reading it. HTTP/1.0 avoids chunked encoding. */
  Socket openStream(int outputTokens) throws IOException {
    String body =
        "{\"text\":\"a\",\"stream\":true,\"sampling_params\":{\"max_new_tokens\":"
            + outputTokens
            + "}}";
    Socket socket = new Socket(server.getUri().getHost(), server.getUri().getPort());
    socket
        .getOutputStream()
        .write(
            ("POST /generate HTTP/1.0\r\nContent-Length: " + body.length() + "\r\n\r\n" + body)
                .getBytes(UTF_8));
    return socket;
  }

  void awaitMetric(String name, long expectedValue) {
    await(name + " = " + expectedValue)
        .pollInterval(Duration.ofMillis(5))
        .atMost(Duration.ofMinutes(1))
        .until(() ->
            get("/metrics")
                .body()
                .lines()
                .anyMatch(line ->
                    line.startsWith("sglang:" + name + "{")
                        && line.endsWith("} " + expectedValue)));
  }

  @Override
  public void close() {
    server.close();
  }
}
