package dev.pacemark.live.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.pacemark.common.error.InvalidRunException;
import dev.pacemark.common.json.Json;
import dev.pacemark.live.protocol.TextSanitizer;
import java.io.IOException;
import org.apache.commons.io.IOUtils;
import tools.jackson.databind.JsonNode;

/**
 * The owner of a cluster lock.
 *
 * @param launchId empty if the lock cannot be parsed
 * @param userAtHost the user and machine that run Pacemark, as {@code user@host}
 * @param kept whether the run has ended and deliberately left the cluster running
 */
record LockOwner(
    String launchId,
    String userAtHost,
    long pid,
    String runId,
    String deployment,
    String since,
    boolean kept) {
  private static final int FORMAT_VERSION = 1;

  /** Validates the fields, because any user of the node can write the lock. */
  static LockOwner parse(String text) {
    JsonNode json = Json.parseObjectOrMissing(text);
    String launchId = json.path("launch").asString("");
    return new LockOwner(
        launchId.matches("\\p{XDigit}{1,64}") ? launchId : "",
        json.path("owner").asString("an unknown owner"),
        json.path("pid").asLong(0),
        json.path("run").asString(""),
        json.path("deployment").asString(""),
        json.path("since").asString(""),
        json.path("kept").asBoolean(false));
  }

  static String getLocalUserAtHost() {
    try {
      // InetAddress.getLocalHost() would also do a DNS lookup.
      Process uname = new ProcessBuilder("uname", "-n").start();
      String host = IOUtils.toString(uname.getInputStream(), UTF_8).strip();
      return System.getProperty("user.name") + "@" + host;
    } catch (IOException e) {
      throw new InvalidRunException(
          "launching a cluster requires Linux or macOS: " + e.getMessage());
    }
  }

  String toJson() {
    return Json.createObject()
        .put("version", FORMAT_VERSION)
        .put("launch", launchId)
        .put("owner", userAtHost)
        .put("pid", pid)
        .put("run", runId)
        .put("deployment", deployment)
        .put("since", since)
        .put("kept", kept)
        .toString();
  }

  LockOwner asKept() {
    return new LockOwner(launchId, userAtHost, pid, runId, deployment, since, true);
  }

  /** Whether the process has exited on this machine. A zombie process has no command. */
  boolean hasExitedLocally() {
    return ProcessHandle.of(pid).flatMap(process -> process.info().command()).isEmpty();
  }

  @Override
  public String toString() {
    String holder = kept ? "kept running" : "process " + pid;
    String details = " (%s, deployment %s, since %s)".formatted(holder, deployment, since);
    return TextSanitizer.sanitize(launchId.isEmpty() ? userAtHost : userAtHost + details);
  }
}
