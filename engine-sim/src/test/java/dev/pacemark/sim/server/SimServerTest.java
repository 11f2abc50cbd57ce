package dev.pacemark.sim.server;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import tools.jackson.databind.JsonNode;

@Timeout(60)
class SimServerTest {

  @Test
  void infoRoutesReportSettingsAndOmitUnsetLimits() {
    try (SimServerFixture unlimitedServer = SimServerFixture.start("");
        SimServerFixture limitedServer =
            SimServerFixture.start(
                "--max-total-tokens 1000 --page-size 16 --context-length 512"
                    + " --served-model-name m")) {
      JsonNode info = limitedServer.get("/server_info").parseJson();

      assertThat(info.get("simulated").asBoolean()).isTrue();
      assertThat(info.get("max_total_num_tokens").asInt()).isEqualTo(992);
      assertThat(info.get("max_req_input_len").asInt()).isEqualTo(506);
      assertThat(limitedServer.get("/v1/models").parseJson().at("/data/0/id").asString())
          .isEqualTo("m");
      assertThat(limitedServer.get("/v1/models").parseJson().at("/data/0/max_model_len").asInt())
          .isEqualTo(512);
      assertThat(unlimitedServer.get("/get_server_info").body())
          .contains("pacemark-simulator")
          .doesNotContain("max_total_num_tokens");
      assertThat(unlimitedServer.get("/v1/models").body())
          .contains("sglang")
          .doesNotContain("max_model_len");
      assertThat(unlimitedServer.get("/get_model_info").parseJson().get("model_path").asString())
          .isEqualTo("tiny");
      assertThat(unlimitedServer.get("/props").status()).isEqualTo(404);
      assertThat(unlimitedServer.get("/generate").status()).isEqualTo(405);
    }
  }

  @Test
  void apiKeyIsRequiredExceptForHealthAndMetricsAndIsRedacted() {
    try (SimServerFixture fixture =
        SimServerFixture.start("--api-key sesame --admin-api-key barley")) {
      assertThat(fixture.post("/generate", "{'text':'a'}"))
          .isEqualTo(new SimServerFixture.RawResponse(401, "{\"error\":\"Unauthorized\"}"));
      assertThat(fixture.get("/health_generate").status()).isEqualTo(200);
      assertThat(fixture.get("/metrics").status()).isEqualTo(200);
      assertThat(getWithApiKey(fixture, "/server_info", "wrong").status()).isEqualTo(401);
      assertThat(getWithApiKey(fixture, "/server_info", "sesame").body())
          .contains("version")
          .doesNotContain("sesame", "barley");
      assertThat(getWithApiKey(fixture, "/flush_cache", "sesame").status()).isEqualTo(401);
      assertThat(getWithApiKey(fixture, "/flush_cache", "barley").status()).isEqualTo(200);
    }
  }

  private static SimServerFixture.RawResponse getWithApiKey(
      SimServerFixture fixture, String path, String key) {
    return fixture.send(fixture.newRequest(path).header("Authorization", "Bearer " + key)).join();
  }

  @Test
  void flushIsRejectedUntilDisconnectAbortsLastRequest() throws Exception {
    try (SimServerFixture fixture = SimServerFixture.start("--max-total-tokens 2000000")) {
      CompletableFuture<SimServerFixture.RawResponse> pendingFlush;
      try (Socket stream = fixture.openStream(1_000_000)) {
        fixture.awaitMetric("num_running_reqs", 1);
        assertThat(fixture.get("/flush_cache").status()).isEqualTo(400);
        assertThat(fixture.get("/flush_cache?timeout=0.02").body()).startsWith("Timed out");
        assertThat(fixture.get("/flush_cache?timeout=soon").status()).isEqualTo(400);
        pendingFlush = fixture.send(fixture.newRequest("/flush_cache?timeout=50"));
        fixture.get("/health");
      }

      assertThat(pendingFlush.join().status()).isEqualTo(200);
      assertThat(fixture.get("/metrics").body())
          .containsPattern("aborted_requests_total\\{.*} 1\n")
          .containsPattern("num_used_tokens\\{.*} 0\n");
    }
  }

  /** One event per token would total gigabytes. */
  @Test
  void slowClientBlocksNoOthersAndGetsCoalescedEvents() throws Exception {
    try (SimServerFixture fixture = SimServerFixture.start("", 0.02);
        Socket slowClient = fixture.openStream(40_000)) {
      assertThat(fixture.post("/generate", "{'text':'b'}").status()).isEqualTo(200);
      fixture.awaitMetric("num_requests_total", 2);
      SimServerFixture.RawResponse response =
          new SimServerFixture.RawResponse(
              200, new String(slowClient.getInputStream().readAllBytes(), UTF_8));

      assertThat(response.body().length()).isLessThan(40 << 20);
      assertThat(response.body())
          .contains("\"completion_tokens\":40000")
          .endsWith("data: [DONE]\n\n");
    }
  }

  @Test
  void oversizedBodyIsRejectedWithoutBeingRead() throws IOException {
    try (SimServerFixture fixture = SimServerFixture.start("");
        Socket socket =
            new Socket(fixture.server().getUri().getHost(), fixture.server().getUri().getPort())) {
      String headers =
          "POST /generate HTTP/1.1\r\nContent-Length: "
              + (HttpServerFactory.MAX_BODY_BYTES + 1)
              + "\r\n\r\n";
      socket.getOutputStream().write(headers.getBytes(UTF_8));

      assertThat(new String(socket.getInputStream().readNBytes(12), UTF_8))
          .isEqualTo("HTTP/1.1 413");
    }
  }
}
