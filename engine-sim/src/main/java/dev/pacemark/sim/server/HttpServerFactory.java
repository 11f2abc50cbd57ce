package dev.pacemark.sim.server;

import dev.pacemark.common.error.BadInputException;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.WriteBufferWaterMark;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpServerKeepAliveHandler;
import java.net.InetSocketAddress;
import java.util.function.Consumer;

/** Creates the Netty HTTP server of a simulation. */
final class HttpServerFactory {
  static final int MAX_BODY_BYTES = 16 << 20;

  /** Above this much unsent output, a stream's events are coalesced. */
  private static final WriteBufferWaterMark WATER_MARK =
      new WriteBufferWaterMark(4 << 10, 16 << 10);

  private HttpServerFactory() {}

  /** Binds {@code address}, or throws a {@link BadInputException} with the cause. */
  static Channel bind(
      EventLoop loop, InetSocketAddress address, HttpRouter router, Consumer<Throwable> onError) {
    ChannelFuture future =
        new ServerBootstrap()
            .group(loop)
            .channel(NioServerSocketChannel.class)
            .option(ChannelOption.SO_BACKLOG, 8192)
            .childOption(ChannelOption.TCP_NODELAY, true)
            .childOption(ChannelOption.WRITE_BUFFER_WATER_MARK, WATER_MARK)
            .childHandler(
                new ChannelInitializer<Channel>() {
                  @Override
                  protected void initChannel(Channel channel) {
                    channel
                        .pipeline()
                        .addLast(new HttpServerCodec(), new HttpServerKeepAliveHandler())
                        .addLast(new HttpObjectAggregator(MAX_BODY_BYTES))
                        .addLast(new ConnectionHandler(channel, router, onError));
                  }
                })
            .bind(address)
            .awaitUninterruptibly();
    if (!future.isSuccess()) {
      String cause = address.isUnresolved() ? "unknown host" : future.cause().getMessage();
      throw new BadInputException(
          "cannot listen on " + address.getHostString() + ":" + address.getPort() + ": " + cause);
    }
    return future.channel();
  }
}
