package dev.pacemark.live.http;

import java.nio.ByteBuffer;
import java.util.Map;

/**
 * An HTTP request that is ready to send.
 *
 * @param body JSON, or empty
 * @param headers added to the default headers
 */
public record OutboundRequest(
    String method, String path, ByteBuffer body, Map<String, String> headers) {}
