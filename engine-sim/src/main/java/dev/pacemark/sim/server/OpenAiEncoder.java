package dev.pacemark.sim.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pacemark.common.json.Json;
import dev.pacemark.sim.config.HttpFlags;
import dev.pacemark.sim.server.ErrorResponse.RejectionStage;
import dev.pacemark.sim.server.GenerationRequest.GenerationApi;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import java.time.Instant;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.StringNode;

/** Encodes the responses of {@code /v1/completions} and {@code /v1/chat/completions}. */
final class OpenAiEncoder implements ResponseEncoder {
  private static final String UNFINISHED = "null";
  private static final String FINISH_LENGTH = "\"length\"";

  private final GenerationState generation;
  private final GenerationRequest request;
  private final boolean isChat;
  private final boolean cacheReport;
  private final String prefix;

  OpenAiEncoder(GenerationState generation, GenerationRequest request, HttpFlags flags) {
    this.generation = generation;
    this.request = request;
    isChat = request.api() == GenerationApi.CHAT;
    cacheReport = flags.cacheReport();
    String chatObject = request.streamed() ? "chat.completion.chunk" : "chat.completion";
    String object = isChat ? chatObject : "text_completion";
    JsonNode model = StringNode.valueOf(request.model().orElse(flags.modelName()));
    prefix =
        "{\"id\":%s,\"object\":\"%s\",\"created\":%s,\"model\":%s,\"choices\":["
            .formatted(
                StringNode.valueOf(request.id()), object, Instant.now().getEpochSecond(), model);
  }

  @Override
  public void writeEvents(int sentTokens, ByteBuf out) {
    boolean isLast = generation.hasEnded();
    String usage = request.continuousUsage() ? formatUsage() : "null";
    if (isChat) {
      if (sentTokens == 0) {
        String role = formatDelta(",\"role\":\"assistant\",\"content\":\"\"");
        writeEvent(formatChoice(role, UNFINISHED), "null", out);
      }
      String content = formatDelta(",\"content\":" + formatText(sentTokens));
      writeEvent(formatChoice(content, UNFINISHED), usage, out);
      if (isLast) {
        writeEvent(formatChoice(formatDelta(""), FINISH_LENGTH), "null", out);
      }
    } else {
      String text = "\"text\":" + formatText(sentTokens);
      writeEvent(formatChoice(text, isLast ? FINISH_LENGTH : UNFINISHED), usage, out);
    }
    if (isLast && request.includeUsage()) {
      writeEvent("", formatUsage(), out);
    }
  }

  @Override
  public void writeBody(ByteBuf out) {
    String message = "\"message\":{\"role\":\"assistant\",\"reasoning_content\":null,\"content\":";
    String payload = isChat ? message + formatText(0) + "}" : "\"text\":" + formatText(0);
    ByteBufUtil.writeUtf8(
        out, prefix + formatChoice(payload, FINISH_LENGTH) + "],\"usage\":" + formatUsage() + "}");
  }

  private void writeEvent(String choice, String usage, ByteBuf out) {
    out.writeBytes(("data: " + prefix + choice + "],\"usage\":" + usage + "}\n\n").getBytes(UTF_8));
  }

  private static String formatDelta(String fields) {
    return "\"delta\":{\"reasoning_content\":null" + fields + "}";
  }

  private static String formatChoice(String payload, String finish) {
    String fields = payload + ",\"logprobs\":null,\"finish_reason\":" + finish;
    return "{\"index\":0," + fields + ",\"matched_stop\":null}";
  }

  private String formatText(int from) {
    StringBuilder text = new StringBuilder("\"");
    for (int i = from; i < generation.visibleTokens; i++) {
      text.append(' ').append(FakeTokenizer.getWord(generation.tokens.getOutputId(i)));
    }
    return text.append('"').toString();
  }

  private String formatUsage() {
    int prompt = generation.promptTokens;
    int cached = cacheReport ? generation.getCachedTokens() : 0;
    return "{\"prompt_tokens\":"
        + prompt
        + ",\"total_tokens\":"
        + (prompt + generation.visibleTokens)
        + ",\"completion_tokens\":"
        + generation.visibleTokens
        + ",\"prompt_tokens_details\":"
        + (cached > 0 ? "{\"cached_tokens\":" + cached + "}" : "null")
        + ",\"reasoning_tokens\":0}";
  }

  @Override
  public JsonNode buildErrorEvent(ErrorResponse error) {
    String type = error.stage() == RejectionStage.QUEUE ? "SERVICE_UNAVAILABLE" : "BAD_REQUEST";
    return Json.createObject().set("error", error.toFlatJson().put("type", type));
  }

  @Override
  public JsonNode buildErrorBody(ErrorResponse error) {
    return error.toFlatJson();
  }
}
