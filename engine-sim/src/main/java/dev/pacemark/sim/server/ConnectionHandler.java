package dev.pacemark.sim.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Handles one client connection, serving its requests one at a time, in order. */
@SuppressWarnings("FutureReturnValueIgnored") // a failed write closes the channel
final class ConnectionHandler extends SimpleChannelInboundHandler<FullHttpRequest> {
  static final String JSON = "application/json";
  private static final int MAX_PIPELINED = 16;

  private final Channel channel;
  private final HttpRouter router;
  private final Consumer<Throwable> onError;
  private final Queue<IncomingRequest> pipelined = new ArrayDeque<>(1);
  private boolean responding;
  private boolean chunked;
  private @Nullable ResponseWriter writer;

  ConnectionHandler(Channel channel, HttpRouter router, Consumer<Throwable> onError) {
    this.channel = channel;
    this.router = router;
    this.onError = onError;
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
    if (pipelined.size() == MAX_PIPELINED) {
      channel.close();
    } else {
      pipelined.add(new IncomingRequest(request));
      handleNext();
    }
  }

  private void handleNext() {
    if (responding || pipelined.isEmpty() || !channel.isActive()) {
      return;
    }
    responding = true;
    IncomingRequest incoming = pipelined.remove();
    chunked = incoming.version.equals(HttpVersion.HTTP_1_1);
    if (!incoming.wellFormed) {
      send(400, "text/plain", Unpooled.copiedBuffer("Invalid HTTP request.", UTF_8));
      channel.close();
      return;
    }
    try {
      router.handleRequest(incoming, this);
    } catch (RuntimeException e) {
      onError.accept(e);
    }
  }

  /** Registers {@code writer} to be notified when the channel becomes writable or closes. */
  void attach(ResponseWriter writer) {
    this.writer = writer;
  }

  boolean isWritable() {
    return channel.isWritable();
  }

  ByteBuf allocateBuffer() {
    return channel.alloc().ioBuffer(512);
  }

  void send(int status, JsonNode body) {
    send(status, JSON, Unpooled.copiedBuffer(body.toString(), UTF_8));
  }

  void send(int status, String text) {
    send(status, "text/plain; charset=utf-8", Unpooled.copiedBuffer(text, UTF_8));
  }

  void send(int status, String type, ByteBuf body) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(status), body);
    response.headers().set(HttpHeaderNames.CONTENT_TYPE, type);
    HttpUtil.setContentLength(response, body.readableBytes());
    sendLast(response);
  }

  void beginStream() {
    HttpResponse response = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
    response.headers().set(HttpHeaderNames.CONTENT_TYPE, "text/event-stream; charset=utf-8");
    HttpUtil.setTransferEncodingChunked(response, chunked);
    channel.writeAndFlush(response);
  }

  void sendEvents(ByteBuf events) {
    channel.writeAndFlush(new DefaultHttpContent(events));
  }

  void endStream(ByteBuf events) {
    sendLast(new DefaultLastHttpContent(events));
  }

  private void sendLast(Object message) {
    writer = null;
    channel
        .writeAndFlush(message)
        .addListener(_ -> {
          responding = false;
          if (!pipelined.isEmpty()) {
            channel.eventLoop().execute(this::handleNext);
          }
        });
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (writer != null && channel.isWritable()) {
      // Deferred, because this can be called from within the writer's own write.
      channel.eventLoop().execute(writer::sendPending);
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    if (writer != null) {
      writer.abort();
    }
  }

  /** A connection reset or truncated request is a client error, so only an Error is reported. */
  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    channel.close();
    if (cause instanceof Error) {
      onError.accept(cause);
    }
  }
}
