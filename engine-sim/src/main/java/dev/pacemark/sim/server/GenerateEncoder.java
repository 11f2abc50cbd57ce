package dev.pacemark.sim.server;

import static io.netty.buffer.ByteBufUtil.writeAscii;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pacemark.common.json.Json;
import dev.pacemark.sim.server.ErrorResponse.RejectionStage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Encodes the responses of {@code /generate}. */
final class GenerateEncoder implements ResponseEncoder {
  private final GenerationState generation;
  private final String id;
  private final byte[] metaPrefix;
  private final boolean incremental;
  private final double timeScale;

  /** Stored encoded, so that a cumulative event needs only a copy. */
  private final ByteBuf text = Unpooled.buffer(64);

  private final ByteBuf ids = Unpooled.buffer(64);

  GenerateEncoder(GenerationState generation, String id, boolean incremental, double timeScale) {
    this.generation = generation;
    this.id = id;
    this.incremental = incremental;
    this.timeScale = timeScale;
    metaPrefix =
        "],\"meta_info\":{\"id\":%s,\"weight_version\":\"default\",\"reasoning_tokens\":0"
            .formatted(StringNode.valueOf(id))
            .getBytes(UTF_8);
  }

  @Override
  public void writeEvents(int sentTokens, ByteBuf out) {
    if (incremental) {
      text.clear();
      ids.clear();
    }
    writeAscii(out, "data: ");
    writeJson(sentTokens, out);
    writeAscii(out, "\n\n");
  }

  @Override
  public void writeBody(ByteBuf out) {
    writeJson(0, out);
  }

  private void writeJson(int sentTokens, ByteBuf out) {
    for (int i = sentTokens; i < generation.visibleTokens; i++) {
      int token = generation.tokens.getOutputId(i);
      writeAscii(text.writeByte(' '), FakeTokenizer.getWord(token));
      writeAscii(ids.isReadable() ? ids.writeByte(',') : ids, Integer.toString(token));
    }
    out.ensureWritable(text.readableBytes() + ids.readableBytes() + 384);
    writeAscii(out, "{\"text\":\"");
    out.writeBytes(text, 0, text.readableBytes());
    writeAscii(out, "\",\"output_ids\":[");
    out.writeBytes(ids, 0, ids.readableBytes());
    out.writeBytes(metaPrefix);
    writeAscii(out, ",\"prompt_tokens\":" + generation.promptTokens);
    writeAscii(out, ",\"completion_tokens\":" + generation.visibleTokens);
    writeAscii(out, ",\"cached_tokens\":" + generation.getCachedTokens());
    writeAscii(out, ",\"num_retractions\":" + generation.getRetractions());
    if (generation.hasEnded()) {
      double seconds = Math.max(0, generation.endMs - generation.receivedMs) * timeScale / 1000;
      writeAscii(
          out, ",\"finish_reason\":{\"type\":\"length\",\"length\":" + generation.outputTokens);
      writeAscii(out, "},\"e2e_latency\":" + seconds + "}}");
    } else {
      writeAscii(out, ",\"finish_reason\":null}}");
    }
  }

  @Override
  public JsonNode buildErrorEvent(ErrorResponse error) {
    ObjectNode event = Json.createObject();
    if (error.stage() == RejectionStage.FRONT_END) {
      ObjectNode details = event.putObject("error").put("message", error.message());
      details.put("type", "invalid_request_error");
      details.put("code", error.getStatus()).put("retryable", false);
    } else {
      event.put("text", "").putArray("output_ids");
      ObjectNode meta = event.putObject("meta_info").put("id", id).put("completion_tokens", 0);
      ObjectNode reason = meta.putObject("finish_reason").put("type", "abort");
      reason.put("status_code", error.getStatus()).put("message", error.message());
    }
    return event;
  }

  @Override
  public JsonNode buildErrorBody(ErrorResponse error) {
    return error.stage() == RejectionStage.QUEUE
        ? error.toFlatJson()
        : Json.toTree(Map.of("error", Map.of("message", error.message())));
  }
}
