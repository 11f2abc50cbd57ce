package dev.pacemark.sim.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.offset;

import java.net.Socket;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

@Timeout(60)
class GenerationRoutesTest {
  private static final String FIVE_TOKEN_REQUEST =
      "{'input_ids':[1,2,3],'stream':true,'sampling_params':{'max_new_tokens':5}}";

  private static String concatField(List<JsonNode> events, String pointer) {
    return events.stream()
        .map(event -> event.at(pointer).asString(""))
        .collect(Collectors.joining());
  }

  private static String formatTokenIds(int count) {
    return IntStream.range(0, count).boxed().toList().toString();
  }

  private static int queryCachedTokens(SimServerFixture server, String fields) {
    return server
        .post("/generate", "{" + fields + ",'sampling_params':{'max_new_tokens':1}}")
        .parseJson()
        .at("/meta_info/cached_tokens")
        .asInt(-1);
  }

  @Test
  void eventsAreCumulativeUnlessIncrementalFlagIsSet() {
    try (SimServerFixture defaultServer = SimServerFixture.start("");
        SimServerFixture incrementalServer =
            SimServerFixture.start("--incremental-streaming-output")) {
      SimServerFixture.RawResponse response = defaultServer.post("/generate", FIVE_TOKEN_REQUEST);
      String text = response.getLastEvent().get("text").asString();

      assertThat(response.parseEvents())
          .isNotEmpty()
          .allSatisfy(event -> {
            int tokenCount = event.at("/meta_info/completion_tokens").asInt();
            assertThat(event.get("output_ids")).hasSize(tokenCount);
            assertThat(event.get("text").asString().strip().split(" ")).hasSize(tokenCount);
            assertThat(event.at("/meta_info/finish_reason").isNull()).isEqualTo(tokenCount < 5);
          });
      assertThat(response.getLastEvent().at("/meta_info/prompt_tokens").asInt()).isEqualTo(3);
      assertThat(response.getLastEvent().at("/meta_info/finish_reason"))
          .hasToString("{\"type\":\"length\",\"length\":5}");
      assertThat(
              concatField(
                  incrementalServer.post("/generate", FIVE_TOKEN_REQUEST).parseEvents(), "/text"))
          .isEqualTo(text);
      assertThat(
              defaultServer
                  .post("/generate", FIVE_TOKEN_REQUEST.replace("true", "false"))
                  .parseJson()
                  .get("text")
                  .asString())
          .isEqualTo(text);
    }
  }

  @Test
  void eventsFollowStreamInterval() {
    try (SimServerFixture server = SimServerFixture.start("--stream-interval 3")) {
      assertThat(server.post("/generate", FIVE_TOKEN_REQUEST).parseEvents())
          .extracting(event -> event.at("/meta_info/completion_tokens").asInt())
          .isSubsetOf(1, 4, 5)
          .endsWith(5);
    }
  }

  @Test
  void timeScaleMultipliesDurations() {
    try (SimServerFixture server = SimServerFixture.start("", 30)) {
      long startNanos = System.nanoTime();
      JsonNode lastEvent = server.post("/generate", FIVE_TOKEN_REQUEST).getLastEvent();

      assertThat(lastEvent.at("/meta_info/e2e_latency").asDouble()).isCloseTo(0.15, offset(1e-6));
      assertThat(System.nanoTime() - startNanos).isGreaterThanOrEqualTo(150_000_000);
    }
  }

  @Test
  void completionsStreamDeltasAndUsage() {
    try (SimServerFixture server = SimServerFixture.start("--enable-cache-report")) {
      JsonNode fullResponse = server.post("/v1/completions", "{'prompt':'a b c'}").parseJson();
      SimServerFixture.RawResponse streamResponse =
          server.post(
              "/v1/completions",
              "{'prompt':'a b"
                  + " c','stream':true,'stream_options':{'include_usage':true,'continuous_usage_stats':true}}");

      assertThat(fullResponse.at("/usage/total_tokens").asInt()).isEqualTo(19);
      assertThat(concatField(streamResponse.parseEvents(), "/choices/0/text"))
          .isEqualTo(fullResponse.at("/choices/0/text").asString());
      assertThat(concatField(streamResponse.parseEvents(), "/choices/0/finish_reason"))
          .isEqualTo("length");
      assertThat(streamResponse.parseEvents())
          .isNotEmpty()
          .allMatch(event -> event.at("/usage/completion_tokens").asInt() > 0);
      assertThat(streamResponse.getLastEvent().get("choices")).isEmpty();
      assertThat(
              streamResponse
                  .getLastEvent()
                  .at("/usage/prompt_tokens_details/cached_tokens")
                  .asInt())
          .isEqualTo(2);
    }
  }

  @Test
  void chatStreamsRoleFirstAndNextTurnHitsCachedOutput() {
    try (SimServerFixture server = SimServerFixture.start("--enable-cache-report")) {
      String userMessage = "{'role':'user','content':[{'type':'text','text':'how far'}]}";
      SimServerFixture.RawResponse firstResponse =
          server.post(
              "/v1/chat/completions",
              "{'messages':[" + userMessage + "],'max_tokens':4,'stream':true}");
      String assistantMessage =
          "{'role':'assistant','content':'"
              + concatField(firstResponse.parseEvents(), "/choices/0/delta/content")
              + "'}";
      JsonNode secondResponse =
          server
              .post(
                  "/v1/chat/completions",
                  "{'messages':["
                      + userMessage
                      + ","
                      + assistantMessage
                      + ","
                      + userMessage
                      + "],'max_completion_tokens':2}")
              .parseJson();

      assertThat(firstResponse.parseEvents().get(0).at("/choices/0/delta/role").asString())
          .isEqualTo("assistant");
      assertThat(firstResponse.parseEvents().get(0).at("/choices/0/delta/content").asString())
          .isEmpty();
      assertThat(firstResponse.getLastEvent().at("/choices/0/finish_reason").asString())
          .isEqualTo("length");
      assertThat(secondResponse.at("/choices/0/message/content").asString()).matches("( \\w+){2}");
      assertThat(secondResponse.at("/usage/prompt_tokens").asInt()).isEqualTo(12);
      assertThat(secondResponse.at("/usage/prompt_tokens_details/cached_tokens").asInt())
          .isEqualTo(7);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "--max-total-tokens 4096"})
  void prefixesHitInWholePagesUntilFlush(String args) {
    try (SimServerFixture server = SimServerFixture.start("--page-size 16 " + args)) {
      assertThat(queryCachedTokens(server, "'input_ids':" + formatTokenIds(64))).isZero();
      assertThat(queryCachedTokens(server, "'input_ids':" + formatTokenIds(64))).isEqualTo(48);
      assertThat(queryCachedTokens(server, "'input_ids':" + formatTokenIds(99))).isEqualTo(64);
      assertThat(queryCachedTokens(server, "'extra_key':'k','input_ids':" + formatTokenIds(99)))
          .isZero();
      assertThat(server.post("/flush_cache", "").body()).startsWith("Cache flushed.");
      assertThat(queryCachedTokens(server, "'input_ids':" + formatTokenIds(64))).isZero();
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{",
        "",
        "[]",
        "{}",
        "{'text':' '}",
        "{'input_ids':[[1],[2]]}",
        "{'input_ids':[1.5]}",
        "{'text':'a','stream':'yes'}",
        "{'text':'a','sampling_params':{'max_new_tokens':-1}}",
        "{'text':'a','sampling_params':{'n':2}}"
      })
  void malformedRequestReturns400WithTopLevelError(String body) {
    try (SimServerFixture server = SimServerFixture.start("")) {
      SimServerFixture.RawResponse response = server.post("/generate", body);

      assertThat(response.status()).isEqualTo(400);
      assertThat(response.parseJson().get("object").asString()).isEqualTo("error");
    }
  }

  @Test
  void lengthRejectionAndTruncationMatchSglang() {
    try (SimServerFixture server = SimServerFixture.start("--context-length 40")) {
      String body =
          "{'input_ids':%1$s,'prompt':%1$s,'stream':%2$s,'max_tokens':%3$d,'sampling_params':{'max_new_tokens':%3$d}}";

      assertThat(
              server
                  .post("/generate", body.formatted(formatTokenIds(50), false, 1))
                  .parseJson()
                  .at("/error/message")
                  .asString())
          .contains("context length");
      assertThat(
              server
                  .post("/generate", body.formatted(formatTokenIds(30), true, 11))
                  .getLastEvent()
                  .at("/error/code")
                  .asInt())
          .isEqualTo(400);
      assertThat(
              server.post("/v1/completions", body.formatted(formatTokenIds(50), true, 1)).status())
          .isEqualTo(400);
      assertThat(
              server
                  .post("/generate", body.formatted(formatTokenIds(34), true, 1))
                  .getLastEvent()
                  .at("/meta_info/finish_reason/message")
                  .asString())
          .contains("maximum allowed length");
      assertThat(
              server
                  .post("/generate", body.formatted(formatTokenIds(33), true, 7))
                  .getLastEvent()
                  .at("/meta_info/completion_tokens")
                  .asInt())
          .isEqualTo(5);
    }
  }

  @Test
  void fullQueueReturns503InEachRouteFormat() throws Exception {
    try (SimServerFixture server =
            SimServerFixture.start("--max-running-requests 1 --max-queued-requests 1");
        Socket runningSocket = server.openStream(1_000_000)) {
      server.awaitMetric("num_running_reqs", 1);
      try (Socket waitingSocket = server.openStream(1)) {
        server.awaitMetric("num_queue_reqs", 1);

        assertThat(server.post("/generate", "{'text':'a'}").status()).isEqualTo(503);
        assertThat(
                server
                    .post("/generate", FIVE_TOKEN_REQUEST)
                    .getLastEvent()
                    .at("/meta_info/finish_reason/status_code")
                    .asInt())
            .isEqualTo(503);
        assertThat(
                server
                    .post("/v1/completions", "{'prompt':'a','stream':true}")
                    .getLastEvent()
                    .at("/error/code")
                    .asInt())
            .isEqualTo(503);
      }
    }
  }
}
