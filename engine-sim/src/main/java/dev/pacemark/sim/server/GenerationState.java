package dev.pacemark.sim.server;

import dev.pacemark.sim.engine.client.SimulatedClient;
import dev.pacemark.sim.scheduler.Sequence;
import dev.pacemark.sim.server.FakeTokenizer.TokenSequence;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A request in the server and its generation progress. */
final class GenerationState extends Sequence {
  final TokenSequence tokens;
  final double receivedMs;
  private final OptionalLong conversationId;
  private final int streamInterval;
  double arrivalMs;
  int generatedTokens;

  /** The tokens released to the client, given the stream interval. */
  int visibleTokens;

  double endMs = Double.NaN;
  @Nullable ErrorResponse error;

  GenerationState(
      TokenSequence tokens,
      int outputTokens,
      int streamInterval,
      double receivedMs,
      OptionalInt priority,
      OptionalLong conversationId) {
    super(tokens.newLease(), tokens.getPromptLength(), outputTokens, priority);
    this.conversationId = conversationId;
    this.tokens = tokens;
    this.streamInterval = streamInterval;
    this.receivedMs = receivedMs;
  }

  /** Adds tokens, up to the output length, and returns whether an event is due. */
  boolean addTokens(int count) {
    int previous = generatedTokens;
    generatedTokens = Math.min(outputTokens, previous + count);
    boolean isEventDue =
        SimulatedClient.isEventDue(previous, generatedTokens, outputTokens, streamInterval);
    if (isEventDue) {
      visibleTokens = generatedTokens;
    }
    return isEventDue;
  }

  @Override
  public OptionalLong getConversationId() {
    return conversationId;
  }

  boolean hasEnded() {
    return !Double.isNaN(endMs);
  }
}
