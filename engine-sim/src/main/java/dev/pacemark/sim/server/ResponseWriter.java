package dev.pacemark.sim.server;

import dev.pacemark.sim.server.ErrorResponse.RejectionStage;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;

/** Sends one response to its client. Tokens pending for a slow reader merge into one event. */
final class ResponseWriter {
  private final ConnectionHandler connection;
  private final SimulationDriver driver;
  private final GenerationState generation;
  private final ResponseEncoder encoder;
  private final boolean streamed;

  /** Whether a stream's status line is sent before the request is validated. */
  private final boolean sendsHeadersFirst;

  private boolean started;
  private boolean finished;
  private int sentTokens;

  ResponseWriter(
      ConnectionHandler connection,
      SimulationDriver driver,
      GenerationState generation,
      ResponseEncoder encoder,
      boolean streamed) {
    this.connection = connection;
    this.driver = driver;
    this.generation = generation;
    this.encoder = encoder;
    this.streamed = streamed;
    sendsHeadersFirst = encoder instanceof GenerateEncoder;
  }

  void start() {
    connection.attach(this);
    driver.submit(generation, this);
    if (streamed && sendsHeadersFirst) {
      beginStream();
    }
  }

  void sendPending() {
    if (finished) {
      return;
    }
    if (generation.error != null) {
      sendError(generation.error);
    } else if (streamed && generation.visibleTokens > sentTokens && connection.isWritable()) {
      beginStream();
      ByteBuf out = connection.allocateBuffer();
      encoder.writeEvents(sentTokens, out);
      sentTokens = generation.visibleTokens;
      if (generation.hasEnded()) {
        endStream(out);
      } else {
        connection.sendEvents(out);
      }
    } else if (!streamed && generation.hasEnded()) {
      finished = true;
      ByteBuf out = connection.allocateBuffer();
      encoder.writeBody(out);
      connection.send(200, ConnectionHandler.JSON, out);
    }
  }

  void sendError(ErrorResponse error) {
    if (streamed && (sendsHeadersFirst || error.stage() != RejectionStage.FRONT_END)) {
      beginStream();
      ByteBuf out = connection.allocateBuffer();
      ByteBufUtil.writeUtf8(out, "data: " + encoder.buildErrorEvent(error) + "\n\n");
      endStream(out);
    } else {
      finished = true;
      connection.send(error.getStatus(), encoder.buildErrorBody(error));
    }
  }

  void abort() {
    finished = true;
    driver.abort(generation);
  }

  private void beginStream() {
    if (!started) {
      started = true;
      connection.beginStream();
    }
  }

  private void endStream(ByteBuf out) {
    finished = true;
    ByteBufUtil.writeAscii(out, "data: [DONE]\n\n");
    connection.endStream(out);
  }
}
