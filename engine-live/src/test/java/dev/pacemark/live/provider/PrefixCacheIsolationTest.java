package dev.pacemark.live.provider;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.common.error.InvalidRunException;
import dev.pacemark.model.result.RepetitionResult;
import dev.pacemark.model.result.ResultFlag;
import dev.pacemark.target.spi.Target;
import dev.pacemark.workload.Workload;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PrefixCacheIsolationTest extends LiveTargetFixture {

  @ParameterizedTest
  @ValueSource(strings = {"generate", "chat"})
  void promptsShareNoPrefixAcrossWarmupsCasesAndRuns(String api) {
    setOption("api", api);
    Workload workload = FOUR_TOKENS.inputMin(50).concurrency(4).requests(10).warmup(3);
    Target target = openTarget();
    RepetitionResult first = measure(target, workload);
    RepetitionResult second = measure(target, workload);
    assertThat(server.getGenerateCalls().stream().map(call -> call.getPrompt().getFirst()))
        .hasSize(26)
        .doesNotHaveDuplicates();
    measure(openTarget(), workload);

    assertThat(server.getGenerateCalls().stream().map(call -> call.getPrompt().subList(1, 8)))
        .hasSize(39)
        .doesNotHaveDuplicates();
    assertThat(second.getStream().getTotals().inputTokens())
        .isEqualTo(first.getStream().getTotals().inputTokens());
  }

  @ParameterizedTest
  @CsvSource({
    "generate, 0, false",
    "generate, 1, false",
    "generate, 16, true",
    "completions, 64, true",
    "chat, 22, false",
    "chat, 64, true"
  })
  void cacheHitAbovePrefixToleranceInvalidatesRun(
      String api, int cachedTokens, boolean expectInvalid) {
    setOption("api", api);
    server.onGenerate(call -> call.streamTokens(4, cachedTokens));
    RepetitionResult run = measure(FOUR_TOKENS);

    assertThat(
            run.getMeasurement().invalidReasons().stream()
                .anyMatch(reason -> reason.contains("unexpected prefix cache hits")))
        .isEqualTo(expectInvalid);
    assertThat(run.flags().contains(ResultFlag.WARM_CACHE)).isEqualTo(expectInvalid);
    assertThat(run.flags()).map(ResultFlag::label).doesNotContain("cache-unverified");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "'usage':{'prompt_tokens_details':{'cached_tokens':64}}",
        "'timings':{'cache_n':64}"
      })
  void cachedTokensAreParsedFromEachServerFormat(String usageJson) {
    server.onGenerate(call ->
        call.sendEvents(call.formatToken(4, 0), "{'choices':[]," + usageJson + "}", "[DONE]"));

    assertThat(getOnlyRequest(measure(FOUR_TOKENS)).cachedTokens()).isEqualTo(64);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      value = {"/flush_cache; 400; busy", "/reset_prefix_cache; 200; {'success':false}"})
  void flushPrecedesEachCaseAndRetriesWhileServerIsBusy(String path, int status, String busyBody) {
    AtomicInteger flushCount = new AtomicInteger();
    server.onPath(
        path,
        call ->
            call.sendResponse(
                flushCount.incrementAndGet() == 1 ? status : 200,
                flushCount.get() == 1 ? busyBody : "done"));
    Target target = openTarget();
    measure(target, FOUR_TOKENS);
    measure(target, FOUR_TOKENS);

    assertThat(
            server.calls.stream()
                .filter(call -> call.getPath().equals(path) || call.getOutputTokens() > 1)
                .map(MockServer.MockCall::getPath))
        .containsExactly(path, path, "/v1/completions", path, "/v1/completions");
  }

  @Test
  void flushTimeoutInvalidatesRunBeforeSendingLoad() {
    setOption("timeout", "2s");
    server.onPath("/flush_cache", call -> call.sendResponse(400, "busy"));

    assertThatThrownBy(() -> measure(FOUR_TOKENS))
        .isInstanceOf(InvalidRunException.class)
        .hasMessageContaining("cache flush timed out after 2 s");
    assertThat(server.getGenerateCalls()).isEmpty();
  }

  @Test
  void warmupUsesMeasuredLoadAndIsExcludedFromResults() {
    CountDownLatch allArrived = new CountDownLatch(3);
    server.onGenerate(call -> {
      allArrived.countDown();
      call.streamTokens(allArrived.await(30, TimeUnit.SECONDS) ? 4 : 0, 0);
    });
    RepetitionResult run = measure(FOUR_TOKENS.concurrency(3).requests(4).warmup(3));

    assertThat(server.getGenerateCalls())
        .hasSize(7)
        .allMatch(call -> call.getPrompt().size() == 100 && call.getOutputTokens() == 4);
    assertThat(run.getStream().getTotals().completedCount()).isEqualTo(4);
    assertThat(run.flags())
        .map(ResultFlag::label)
        .doesNotContain("no-warmup", "warmup-failed", "burst");
  }

  @Test
  void forbiddenFlushAndFailedWarmupProduceWarnings() {
    AtomicInteger requestCount = new AtomicInteger();
    server.onPath("/flush_cache", call -> call.sendResponse(401, ""));
    server.onGenerate(call -> call.streamTokens(requestCount.getAndIncrement() == 0 ? 0 : 4, 0));

    assertThat(measure(FOUR_TOKENS.warmup(1)).flags())
        .map(ResultFlag::label)
        .contains("not-flushed", "warmup-failed");
  }

  @Test
  void singleBurstWithoutWarmupProducesWarnings() {
    assertThat(measure(FOUR_TOKENS.concurrency(3)).flags())
        .map(ResultFlag::label)
        .contains("no-warmup", "burst");
  }
}
