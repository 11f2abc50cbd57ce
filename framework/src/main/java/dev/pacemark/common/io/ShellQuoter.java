package dev.pacemark.common.io;

import static java.util.stream.Collectors.joining;

import java.util.List;

/** Quotes text as a single literal argument for a POSIX shell. */
public final class ShellQuoter {
  private ShellQuoter() {}

  public static String quoteAll(List<String> args) {
    return args.stream().map(ShellQuoter::quote).collect(joining(" "));
  }

  public static String quote(String text) {
    return text.matches("[\\w@%+=:,./-]+") ? text : "'" + text.replace("'", "'\\''") + "'";
  }
}
