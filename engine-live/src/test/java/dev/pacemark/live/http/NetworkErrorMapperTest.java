package dev.pacemark.live.http;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.live.protocol.FailureKind;
import java.io.IOException;
import java.net.SocketException;
import org.junit.jupiter.api.Test;

class NetworkErrorMapperTest {
  @Test
  void fileDescriptorLimitIsClassifiedAsClientFailure() {
    IOException exception = new IOException(new SocketException("Too many open files"));

    assertThat(NetworkErrorMapper.mapConnectError(exception).kind()).isEqualTo(FailureKind.CLIENT);
  }
}
