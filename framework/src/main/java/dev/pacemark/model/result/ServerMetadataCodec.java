package dev.pacemark.model.result;

import dev.pacemark.common.json.Json;
import dev.pacemark.model.deployment.DeploymentInfo;
import dev.pacemark.model.metric.Unit;
import dev.pacemark.model.result.ServerMetadata.Cluster;
import dev.pacemark.model.result.ServerMetadata.GpuState;
import dev.pacemark.model.result.ServerMetadata.LiveServer;
import dev.pacemark.model.result.ServerMetadata.NodeTransport;
import dev.pacemark.model.result.ServerMetadata.StepTimeModel;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Converts {@link ServerMetadata} to and from its stored form, a flat object of strings. */
final class ServerMetadataCodec {
  private static final String TARGET = "target";
  private static final String TRANSPORT = "transport";
  private static final String ORIGIN_PREFIX = "cost_in_";
  private static final String THROTTLED_PERCENT = RunCounter.GPU_THROTTLED_PCT.getColumn();
  private static final String SM_CLOCK_MHZ = RunCounter.GPU_CLOCK_MHZ.getColumn();

  private ServerMetadataCodec() {}

  static ObjectNode encode(ServerMetadata metadata) {
    ObjectNode json = Json.createObject();
    Stream.of(metadata.deployment(), metadata.server(), metadata.stepTimeModel())
        .forEach(section -> json.setAll(Json.toObject(section)));
    json.put("nodes", metadata.cluster().nodes())
        .put("image", metadata.cluster().image())
        .removeNulls();
    json.setAll(LabelledValue.toJson(metadata.details()));
    metadata.sweepOrigins().forEach(mode -> json.put(ORIGIN_PREFIX + mode.key(), mode.value()));
    for (NodeTransport transport : metadata.cluster().transports()) {
      String key = transport.node().isEmpty() ? TRANSPORT : TRANSPORT + "_" + transport.node();
      json.put(key, transport.verdict().toString());
    }
    if (metadata.target() != null) {
      json.put(TARGET, metadata.target().getLabel());
    }
    putNumber(json, THROTTLED_PERCENT, metadata.gpuState().throttledPercent());
    putNumber(json, SM_CLOCK_MHZ, metadata.gpuState().smClockMhz());
    return json;
  }

  static ServerMetadata decode(ObjectNode json) {
    ObjectNode remaining = Json.createObject();
    List<NodeTransport> transports = new ArrayList<>();
    List<LabelledValue> sweepOrigins = new ArrayList<>();
    for (LabelledValue labelledValue : LabelledValue.listOf(json)) {
      String[] keyParts = labelledValue.key().split("_", 2);
      if (keyParts[0].equals(TRANSPORT)) {
        String node = keyParts.length == 1 ? "" : keyParts[1];
        transports.add(new NodeTransport(node, TransportCheckResult.parse(labelledValue.value())));
      } else if (labelledValue.key().startsWith(ORIGIN_PREFIX)) {
        String mode = labelledValue.key().substring(ORIGIN_PREFIX.length());
        sweepOrigins.add(new LabelledValue(mode, labelledValue.value()));
      } else {
        remaining.put(labelledValue.key(), labelledValue.value());
      }
    }
    GpuState gpuState =
        new GpuState(
            removeNumber(remaining, THROTTLED_PERCENT), removeNumber(remaining, SM_CLOCK_MHZ));
    return new ServerMetadata(
        removeTarget(remaining),
        removeSection(remaining, DeploymentInfo.class),
        removeSection(remaining, LiveServer.class),
        new Cluster(removeText(remaining, "nodes"), removeText(remaining, "image"), transports),
        removeSection(remaining, StepTimeModel.class),
        List.copyOf(sweepOrigins),
        LabelledValue.listOf(remaining),
        gpuState);
  }

  static ServerMetadata moveOriginToSweepMode(ServerMetadata metadata, String mode) {
    ObjectNode json = encode(metadata);
    return decode(json.put(ORIGIN_PREFIX + mode, removeText(json, "cost")));
  }

  private static @Nullable String removeText(ObjectNode json, String key) {
    return json.has(key) ? json.remove(key).asString() : null;
  }

  private static <T> T removeSection(ObjectNode json, Class<T> type) {
    T section = Json.fromTree(json, type, "");
    json.remove(Json.toTree(section).propertyNames());
    return section;
  }

  private static @Nullable TargetKind removeTarget(ObjectNode json) {
    for (TargetKind kind : TargetKind.values()) {
      if (kind.getLabel().equals(json.path(TARGET).asString(""))) {
        json.remove(TARGET);
        return kind;
      }
    }
    return null;
  }

  private static double removeNumber(ObjectNode json, String key) {
    return json.path(key).asString("").matches("\\d+(\\.\\d+)?")
        ? Double.parseDouble(json.remove(key).asString())
        : Double.NaN;
  }

  private static void putNumber(ObjectNode json, String key, double value) {
    if (!Double.isNaN(value)) {
      json.put(key, Unit.COUNT.format(value));
    }
  }
}
