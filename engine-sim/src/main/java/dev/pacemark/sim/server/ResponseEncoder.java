package dev.pacemark.sim.server;

import io.netty.buffer.ByteBuf;
import tools.jackson.databind.JsonNode;

/** Encodes one response as JSON. Events are concatenated strings, as there is one per token. */
sealed interface ResponseEncoder permits GenerateEncoder, OpenAiEncoder {
  /** Writes the events after the first {@code sentTokens} tokens, excluding {@code [DONE]}. */
  void writeEvents(int sentTokens, ByteBuf out);

  /** Writes the response to a non-streaming request. */
  void writeBody(ByteBuf out);

  JsonNode buildErrorEvent(ErrorResponse error);

  JsonNode buildErrorBody(ErrorResponse error);
}
