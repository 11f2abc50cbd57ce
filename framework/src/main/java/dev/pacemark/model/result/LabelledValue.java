package dev.pacemark.model.result;

import dev.pacemark.common.json.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.util.StdConverter;

/** A labelled line of text that is stored and displayed, but never interpreted. */
public record LabelledValue(String key, String value) {

  /** Returns the fields of {@code object}, with a nested container as JSON text. */
  public static List<LabelledValue> listOf(JsonNode object) {
    return object.propertyStream().map(field -> of(field.getKey(), field.getValue())).toList();
  }

  private static LabelledValue of(String key, JsonNode value) {
    return new LabelledValue(key, value.isContainer() ? value.toString() : value.asString(""));
  }

  /** The inverse of {@link #listOf}. The last value of a repeated key applies. */
  public static ObjectNode toJson(List<LabelledValue> properties) {
    ObjectNode object = Json.createObject();
    properties.forEach(labelledValue -> object.put(labelledValue.key, labelledValue.value));
    return object;
  }

  /** Makes Jackson write a list of properties as one object. */
  public static final class ListConverter extends StdConverter<List<LabelledValue>, ObjectNode> {
    @Override
    public ObjectNode convert(List<LabelledValue> properties) {
      return toJson(properties);
    }
  }
}
