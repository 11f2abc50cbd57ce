package dev.pacemark.live.cluster;

/** The state of a node's server, as reported by {@code print_server_state} in {@code node.sh}. */
enum ServerState {
  UP,
  /** The state cannot be read, because the server is another user's or Docker failed. */
  UNKNOWN,
  EXITED,
  /** The node has neither a process nor a file of this launch. */
  ABSENT;

  static ServerState parse(String text) {
    return switch (text) {
      case "up" -> UP;
      case "unknown" -> UNKNOWN;
      default -> text.startsWith("exited") ? EXITED : ABSENT;
    };
  }

  boolean mayBeRunning() {
    return this == UP || this == UNKNOWN;
  }
}
