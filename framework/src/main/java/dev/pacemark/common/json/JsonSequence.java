package dev.pacemark.common.json;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.TextFile;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.BiPredicate;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * The top-level objects of a JSON file: one object, an array, or concatenated objects.
 *
 * @param truncatedLine the start line of the last object, if the file ends inside it
 */
public record JsonSequence(List<LocatedObject> objects, OptionalLong truncatedLine) {
  private static final JsonNodeFactory NODE_FACTORY = JsonNodeFactory.instance;

  /** A JSON object and its start line. */
  public record LocatedObject(long line, ObjectNode object) {}

  /**
   * Reads the required parts of a potentially large file.
   *
   * @param maxObjects the maximum number of objects to read
   * @param skipField selects the fields to skip, by name and first token
   */
  public static JsonSequence read(
      Path file, int maxSizeMib, int maxObjects, BiPredicate<String, JsonToken> skipField) {
    return TextFile.read(file, maxSizeMib, reader -> parse(reader, file, maxObjects, skipField));
  }

  private static JsonSequence parse(
      BufferedReader reader, Path file, int maxObjects, BiPredicate<String, JsonToken> skipField)
      throws IOException {
    String fileName = TextFile.formatPath(file);
    List<LocatedObject> objects = new ArrayList<>();
    JsonParser parser = Json.LARGE_FILE_FACTORY.createParser(ObjectReadContext.empty(), reader);
    long startLine = 0;
    try {
      while (objects.size() < maxObjects && parser.nextToken() != null) {
        long line = parser.currentTokenLocation().getLineNr();
        if (parser.currentToken() == JsonToken.START_OBJECT) {
          startLine = line;
          objects.add(new LocatedObject(line, readObject(parser, skipField)));
          startLine = 0;
        } else if (parser.currentToken().isScalarValue()) {
          throw new BadInputException(fileName + ":" + line, "expected a JSON object, as in {...}");
        }
      }
      return new JsonSequence(objects, OptionalLong.empty());
    } catch (JacksonIOException e) {
      throw e.getCause();
    } catch (JacksonException e) {
      long errorLine = parser.currentLocation().getLineNr();
      if (!(e instanceof StreamConstraintsException) && isAtEndOfInput(parser, reader)) {
        return new JsonSequence(objects, OptionalLong.of(startLine > 0 ? startLine : errorLine));
      }
      // In JSON Lines, the parser detects a truncated line only on the next line.
      boolean isJsonLines = startLine > 0 && errorLine - startLine == 1 && !objects.isEmpty();
      throw new BadInputException(
          fileName + ":" + (isJsonLines ? startLine : errorLine), Json.formatError(e));
    }
  }

  private static boolean isAtEndOfInput(JsonParser parser, BufferedReader reader)
      throws IOException {
    StringWriter remainder = new StringWriter();
    parser.releaseBuffered(remainder);
    int nextChar = reader.read();
    while (nextChar >= 0 && Character.isWhitespace(nextChar)) {
      nextChar = reader.read();
    }
    return nextChar < 0 && remainder.toString().isBlank();
  }

  private static ObjectNode readObject(
      JsonParser parser, BiPredicate<String, JsonToken> skipField) {
    ObjectNode object = NODE_FACTORY.objectNode();
    while (parser.nextToken() == JsonToken.PROPERTY_NAME) {
      String field = parser.currentName();
      if (skipField.test(field, parser.nextToken())) {
        parser.skipChildren();
      } else {
        object.set(field, readValue(parser, skipField));
      }
    }
    return object;
  }

  private static JsonNode readValue(JsonParser parser, BiPredicate<String, JsonToken> skipField) {
    return switch (parser.currentToken()) {
      case START_OBJECT -> readObject(parser, skipField);
      case START_ARRAY -> {
        ArrayNode array = NODE_FACTORY.arrayNode();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          array.add(readValue(parser, skipField));
        }
        yield array;
      }
      case VALUE_NUMBER_INT ->
          parser.getNumberType() == JsonParser.NumberType.BIG_INTEGER
              ? NODE_FACTORY.numberNode(parser.getBigIntegerValue())
              : NODE_FACTORY.numberNode(parser.getLongValue());
      case VALUE_NUMBER_FLOAT -> NODE_FACTORY.numberNode(parser.getDoubleValue());
      case VALUE_NULL -> NODE_FACTORY.nullNode();
      default -> NODE_FACTORY.stringNode(parser.getString());
    };
  }
}
