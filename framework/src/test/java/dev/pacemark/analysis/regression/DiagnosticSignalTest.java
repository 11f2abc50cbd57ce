package dev.pacemark.analysis.regression;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.json.Json;
import dev.pacemark.model.result.ServerMetadata;
import java.util.List;
import org.junit.jupiter.api.Test;

class DiagnosticSignalTest {
  @Test
  void nodesWithSameTransportShareOneSignal() {
    ServerMetadata environment =
        ServerMetadata.fromJson(
            Json.createObject()
                .put("transport_a", "RDMA")
                .put("transport_b", "sockets")
                .put("transport_gpu_c", "RDMA"));

    assertThat(DiagnosticSignal.collect(environment, environment, List.of()))
        .extracting(DiagnosticSignal::evidence)
        .containsExactly("transport on a, gpu_c: RDMA", "transport on b: sockets");
  }
}
