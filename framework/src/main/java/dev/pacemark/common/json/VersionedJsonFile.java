package dev.pacemark.common.json;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ErrorCode;
import java.nio.file.Path;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ContainerNode;
import tools.jackson.databind.node.ObjectNode;

/** A JSON format with a version field. It writes {@code version}, and reads no newer one. */
public record VersionedJsonFile(int version) {
  private static final String VERSION_FIELD = "version";

  /** Rejects a newer version. The version field may be absent. */
  public void checkVersion(JsonObject json) {
    checkVersion(Json.coerceToInt(json.getNode(VERSION_FIELD)), json.getLocation(VERSION_FIELD));
  }

  /** Throws {@link ErrorCode#UNSUPPORTED_VERSION} if {@code fileVersion} is newer. */
  public void checkVersion(int fileVersion, String location) {
    if (fileVersion > version) {
      throw new BadInputException(
          ErrorCode.UNSUPPORTED_VERSION,
          location,
          "unsupported format version %s; maximum supported version is %s. Upgrade Pacemark"
              .formatted(fileVersion, version));
    }
  }

  /** Binds {@code json} to {@code type}. A null value is treated as absent. */
  public static <T> T bind(JsonObject json, Class<T> type) {
    return Json.fromTree(removeNulls(json.copyNode()), type, json.getLocation(""));
  }

  private static JsonNode removeNulls(JsonNode node) {
    if (node instanceof ContainerNode<?> container) {
      container.removeNulls().forEach(VersionedJsonFile::removeNulls);
    }
    return node;
  }

  /** Atomically writes a record, map or object node, with the version as its first field. */
  public void write(Path file, Object content) {
    ObjectNode json = Json.createObject().put(VERSION_FIELD, version);
    Json.write(file, json.setAll(Json.toObject(content)));
  }
}
