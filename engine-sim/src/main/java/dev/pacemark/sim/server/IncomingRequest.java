package dev.pacemark.sim.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.security.MessageDigest;
import java.util.Optional;
import org.apache.commons.lang3.Strings;

/** A fully read HTTP request. Not a record, so that {@code toString} cannot leak the API key. */
final class IncomingRequest {
  final String method;
  final QueryStringDecoder target;
  final HttpVersion version;
  final boolean wellFormed;
  final byte[] body;
  final Optional<String> routingKey;
  private final HttpHeaders headers;

  IncomingRequest(FullHttpRequest request) {
    method = request.method().name();
    target = new QueryStringDecoder(request.uri());
    version = request.protocolVersion();
    wellFormed = request.decoderResult().isSuccess();
    headers = request.headers();
    routingKey = Optional.ofNullable(headers.get("X-SMG-Routing-Key"));
    body = ByteBufUtil.getBytes(request.content());
  }

  boolean hasJsonBody() {
    return Strings.CI.startsWith(headers.get(HttpHeaderNames.CONTENT_TYPE), ConnectionHandler.JSON);
  }

  boolean hasBearerToken(String key) {
    String authorization = headers.get(HttpHeaderNames.AUTHORIZATION, "");
    String scheme = "Bearer ";
    return authorization.regionMatches(true, 0, scheme, 0, scheme.length())
        && MessageDigest.isEqual(
            authorization.substring(scheme.length()).getBytes(UTF_8), key.getBytes(UTF_8));
  }
}
