package dev.pacemark.live.provider;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.common.error.AuthenticationException;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.InvalidRunException;
import dev.pacemark.input.config.RunConfig;
import dev.pacemark.live.client.RequestTimeouts;
import dev.pacemark.live.http.Endpoint;
import dev.pacemark.model.metric.LatencyKind;
import dev.pacemark.model.result.RepetitionResult;
import dev.pacemark.model.timing.RequestTotals;
import dev.pacemark.target.spi.Target;
import dev.pacemark.workload.Workload;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class RequestFailureTest extends LiveTargetFixture {

  private static Arguments createCase(
      String api, String kind, String expectedMessage, MockServer.MockHandler handler) {
    return Arguments.of(api, kind, expectedMessage, handler);
  }

  static Stream<Arguments> reportedErrors() {
    return Stream.of(
        createCase(
            "generate",
            "error",
            "too long",
            call -> call.sendEvents("{'error':{'message':'too long','code':400}}", "[DONE]")),
        createCase(
            "generate",
            "error",
            "out of memory",
            call ->
                call.sendEvents(
                    call.formatToken(1, 0),
                    "{'text':'ab','meta_info':{'finish_reason':{'type':'abort','message':'out of"
                        + " memory'},'completion_tokens':4}}",
                    "[DONE]")),
        createCase(
            "completions",
            "error",
            "queue is full",
            call -> call.sendEvents(call.formatToken(4, 0), "{'error':'queue is full'}", "[DONE]")),
        createCase(
            "chat",
            "error",
            "aborted",
            call ->
                call.sendEvents(
                    call.formatToken(4, 0),
                    "{'choices':[{'delta':{},'finish_reason':'abort'}]}",
                    "[DONE]")),
        createCase(
            "generate",
            "error",
            "late",
            call ->
                call.sendEvents(
                    call.formatToken(1, 0),
                    "{'error':'late','text':'a','meta_info':{'finish_reason':'length','completion_tokens':4}}",
                    "[DONE]")),
        createCase(
            "completions",
            "error",
            "no slot",
            call -> call.sendResponse(200, "error: {'message':'no slot'}\n\ndata: [DONE]\n\n")));
  }

  static Stream<Arguments> emptyResponses() {
    return Stream.of(
        createCase("generate", "empty", "no token", call -> call.sendEvents("[DONE]")),
        createCase(
            "generate",
            "empty",
            "no token",
            call ->
                call.sendEvents(
                    "{'text':'','output_ids':[],'meta_info':{'finish_reason':{'type':'length'},'completion_tokens':4}}",
                    "[DONE]")),
        createCase(
            "completions",
            "empty",
            "no token",
            call ->
                call.sendEvents(
                    "{'choices':[{'text':'','finish_reason':'length'}],'usage':{'completion_tokens':4}}",
                    "[DONE]")),
        createCase("completions", "empty", "empty body", call -> call.sendResponse(200, "")));
  }

  static Stream<Arguments> tokenCountMismatches() {
    return Stream.of(
        createCase(
            "generate",
            "truncated",
            "requested 4 tokens and received 3",
            call -> call.streamTokens(3, 0)),
        createCase(
            "completions",
            "truncated",
            "no count from the server",
            call ->
                call.sendEvents(
                    "{'choices':[{'text':'a b c d','finish_reason':'length'}]}", "[DONE]")),
        createCase(
            "generate",
            "mismatch",
            "did not stop",
            call -> call.streamTokens(Integer.MAX_VALUE, 0)),
        createCase("generate", "mismatch", "received 5", call -> call.streamTokens(5, 0)),
        createCase(
            "completions",
            "mismatch",
            "the server counted 90",
            call -> call.sendEvents(call.formatToken(4, 0).replace(":100", ":90"), "[DONE]")));
  }

  static Stream<Arguments> malformedStreams() {
    return Stream.of(
        createCase(
            "generate", "cut", "without [DONE]", call -> call.sendEvents(call.formatToken(4, 0))),
        createCase(
            "generate",
            "cut",
            "inside an event",
            call -> call.write("data: {\"text".getBytes(UTF_8))),
        createCase(
            "generate",
            "cut",
            "mid-stream",
            call -> {
              call.sendEvents(call.formatToken(1, 0));
              throw new IOException("crash");
            }),
        createCase(
            "generate",
            "protocol",
            "<html>",
            call -> call.sendResponse(200, "<html>\n<body>Sign in</body></html>")),
        createCase(
            "completions",
            "protocol",
            "invalid JSON event",
            call -> call.sendEvents("{'choices':[")),
        createCase(
            "chat",
            "http",
            "HTTP 503: {\"message\":\"busy\"}",
            call -> call.sendResponse(503, "{'message':'busy'}")),
        createCase(
            "chat",
            "http",
            "HTTP 503: shedding",
            call -> call.sendResponse(503, "data: shedding\n\n")),
        createCase(
            "chat",
            "http",
            "HTTP 502: hanging",
            call -> {
              call.sendResponse(502, "hanging");
              Thread.sleep(50_000);
            }),
        createCase(
            "chat",
            "http",
            "HTTP 307",
            call -> {
              call.exchange().getResponseHeaders().add("Location", "/elsewhere");
              call.sendResponse(307, "");
            }));
  }

  @ParameterizedTest(name = "{0}: {1}, {2}")
  @MethodSource({"reportedErrors", "emptyResponses", "tokenCountMismatches", "malformedStreams"})
  void errorFailsRequestAndProducesNoMetrics(
      String api, String kind, String expectedMessage, MockServer.MockHandler handler) {
    setOption("api", api);
    server.onGenerate(handler);
    RepetitionResult run = measure(FOUR_TOKENS);

    assertThat(getOnlyRequest(run).failure().kind()).isEqualTo(kind);
    assertThat(getOnlyRequest(run).failure().message()).contains(expectedMessage);
    assertThat(run.getStream().getTotals().outputTokens()).isZero();
    assertThat(LatencyKind.values())
        .allMatch(latency -> run.getStream().getValue(latency.getMeanKey()).isEmpty());
  }

  @Test
  void failuresAreCountedByKindAndExcludedFromTotals() {
    AtomicInteger requestCount = new AtomicInteger();
    server.onGenerate(
        call -> call.streamTokens(new int[] {4, 0, 2, 2, 4}[requestCount.getAndIncrement()], 0));
    RequestTotals totals = measure(FOUR_TOKENS.requests(5)).getStream().getTotals();

    assertThat(totals.failureCounts()).isEqualTo(Map.of("empty", 1, "truncated", 2));
    assertThat(totals.outputTokens()).isEqualTo(8);
  }

  @ParameterizedTest
  @CsvSource({
    "first-token-timeout, 0, no first token within 2 s",
    "idle-timeout, 1, stalled for 2 s",
    "timeout, 99999, not finished within 2 s"
  })
  void eachTimeoutFailsRequestAndClosesConnection(
      String timeoutSetting, int tokenCount, String expectedMessage) throws InterruptedException {
    setOption(timeoutSetting, "2s");
    CountDownLatch disconnected = new CountDownLatch(1);
    server.onGenerate(call -> {
      try {
        for (int eventCount = 1; true; eventCount++) {
          call.write(
              (eventCount <= tokenCount
                      ? "data: " + call.formatToken(eventCount, 0).replace('\'', '"') + "\n\n"
                      : ": ping\n\n")
                  .getBytes(UTF_8));
          Thread.sleep(20);
        }
      } finally {
        disconnected.countDown();
      }
    });

    assertThat(getOnlyRequest(measure(Workload.tokens(100, 99_999))).failure().message())
        .contains(expectedMessage);
    assertThat(disconnected.await(30, TimeUnit.SECONDS)).isTrue();
  }

  @Test
  void idleTimeoutExcludesPrefillAndDefaultsExceed30Minutes() {
    setOption("idle-timeout", "100ms");
    server.onGenerate(call -> {
      Thread.sleep(400);
      call.sendEvents(call.formatToken(4, 0), "[DONE]");
    });

    assertThat(getOnlyRequest(measure(FOUR_TOKENS)).failure()).isNull();
    assertThat(RequestTimeouts.of(RunConfig.parse(Map.of()).target()))
        .extracting(
            RequestTimeouts::firstTokenMs, RequestTimeouts::idleMs, RequestTimeouts::totalMs)
        .allMatch(ms -> (double) ms > 2_010_000);
  }

  @Test
  void serverExitInvalidatesRunAndAbandonsRemainingRequests() {
    Target target = openTarget();
    measure(target, FOUR_TOKENS);
    server.close();
    RepetitionResult run = measure(target, FOUR_TOKENS.rate(50).requests(100_000));

    assertThat(run.getMeasurement().invalidReasons())
        .anyMatch(reason -> reason.contains("cannot reach the server"));
    assertThat(run.getStream().getTotals().failureCounts().get("abandoned")).isGreaterThan(99_000);
    assertThatThrownBy(() -> measure(target, FOUR_TOKENS))
        .isInstanceOf(InvalidRunException.class)
        .hasMessageContaining("did not generate a token");
  }

  @Test
  void repeatedIdleTimeoutsAbandonRemainingRequests() {
    setOption("idle-timeout", "50ms");
    server.onGenerate(call -> {
      call.sendEvents(call.formatToken(1, 0));
      Thread.sleep(50_000);
    });

    assertThat(measure(FOUR_TOKENS.requests(1000)).getStream().getTotals().failureCounts())
        .isEqualTo(Map.of("timeout", 4, "abandoned", 996));
  }

  @Test
  void jsonEscapedApiKeyIsRedacted() {
    Endpoint endpoint =
        Endpoint.of(
            "http://127.0.0.1:1",
            RunConfig.parse(Map.of()).target(),
            Map.of("PACEMARK_API_KEY", "a/b\"c="));

    assertThat(endpoint.sanitize("a/b\"c= a\\/b\\\"c\\u003D")).isEqualTo("*** ***");
  }

  @ParameterizedTest
  @CsvSource({
    "http://llm_server.invalid:8000/v1/, http://llm_server.invalid:8000",
    "HTTP://[::1]:1/team/v1/chat/completions, http://[::1]:1/team"
  })
  void urlIsNormalizedToBaseUrl(String url, String expectedUrl) {
    assertThat(Endpoint.of(url, RunConfig.parse(Map.of()).target(), Map.of()))
        .hasToString(expectedUrl);
  }

  @Test
  void connectionRefusedErrorNamesAddress() {
    server.close();

    assertThatThrownBy(this::openTarget)
        .isInstanceOf(InvalidRunException.class)
        .hasMessageContaining(":" + server.getPort())
        .hasMessageFindingMatch("(?i)connection refused");
  }

  @Test
  void unresponsiveServerTimesOutOnOpen() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 5, InetAddress.getByName("127.0.0.1"))) {
      setOption("url", "http://127.0.0.1:" + socket.getLocalPort());
      setOption("timeout", "300ms");

      assertThatThrownBy(this::openTarget)
          .isInstanceOf(InvalidRunException.class)
          .hasMessageContainingAll("no response from", "within 300 ms");
    }
  }

  @Test
  void htmlResponseIsRejectedWithSanitizedMessage() {
    server.onPath(
        "*", call -> call.sendResponse(200, "<!DOCTYPE html>\u001b[2J<title>Router</title>"));

    assertThatThrownBy(this::openTarget)
        .isInstanceOf(InvalidRunException.class)
        .hasMessageContaining("not an event stream: <!DOCTYPE html>")
        .hasMessageNotContaining("\u001b");
  }

  @Test
  void rejectedApiKeyIsReportedAndRedactedFromEcho() {
    environment.put("PACEMARK_API_KEY", "sk-hidden");
    server.onPath(
        "*",
        call ->
            call.sendResponse(
                401,
                "{'error':'bad key "
                    + call.exchange().getRequestHeaders().getFirst("Authorization")
                    + "'}"));

    assertThatThrownBy(this::openTarget)
        .isInstanceOf(AuthenticationException.class)
        .hasMessageContainingAll("rejected the API key in PACEMARK_API_KEY", "Bearer ***")
        .hasMessageNotContaining("sk-hidden");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "127.0.0.1:30000",
        "ftp://127.0.0.1",
        "http://me:sk-hidden@127.0.0.1",
        "http://127.0.0.1/?key=sk-hidden",
        "http://127.0.0.1:99999",
        "http://me:sk-hidden",
        "http://me@x:sk-hidden@127.0.0.1",
        "http:///v1",
        "http://v1:x/"
      })
  void invalidUrlIsBadInputAndOmittedFromMessage(String url) {
    setOption("url", url);

    assertThatThrownBy(this::openTarget)
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining("pacemark.url")
        .hasMessageNotContaining("sk-hidden");
  }
}
