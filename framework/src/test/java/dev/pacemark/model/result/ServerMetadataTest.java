package dev.pacemark.model.result;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.json.Json;
import dev.pacemark.model.result.ServerMetadata.NodeTransport;
import dev.pacemark.model.result.TransportCheckResult.TransportStatus;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class ServerMetadataTest {
  private final ObjectNode stored =
      Json.createObject()
          .put("name", "lab")
          .put("gpu", "")
          .put("server", "SGLang 0.5.5")
          .put("cost_in_joint", "linear")
          .put("transport_gpu_a", "fell back to sockets (NET/Socket)")
          .put("transport_b", "a status of a newer release")
          .put("future_key", "value");

  @Test
  void storedKeysAreParsedIntoTypedFields() {
    ServerMetadata metadata = ServerMetadata.fromJson(stored);

    assertThat(metadata.server().version()).isEqualTo("SGLang 0.5.5");
    assertThat(metadata.sweepOrigins()).containsExactly(new LabelledValue("joint", "linear"));
    assertThat(metadata.details()).containsExactly(new LabelledValue("future_key", "value"));
    assertThat(metadata.cluster().transports())
        .containsExactly(
            new NodeTransport(
                "gpu_a", new TransportCheckResult(TransportStatus.SOCKETS, "NET/Socket")),
            new NodeTransport(
                "b",
                new TransportCheckResult(TransportStatus.UNKNOWN, "a status of a newer release")));
  }

  @Test
  void roundTripPreservesEmptyAndUnknownValues() {
    assertThat(ServerMetadata.fromJson(stored).toJson()).isEqualTo(stored);
  }
}
