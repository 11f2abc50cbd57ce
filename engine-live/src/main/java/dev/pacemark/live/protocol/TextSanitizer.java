package dev.pacemark.live.protocol;

/** Reduces text from a server or node to one printable line of limited length. */
public final class TextSanitizer {
  private static final int MAX_LENGTH = 300;

  private TextSanitizer() {}

  public static String sanitize(String text) {
    String line = text.replaceAll("[\\p{Cc}\\p{Cs}\\s]+", " ").strip();
    return line.codePointCount(0, line.length()) > MAX_LENGTH
        ? line.substring(0, line.offsetByCodePoints(0, MAX_LENGTH)) + "..."
        : line;
  }
}
