package dev.pacemark.live.cluster;

import dev.pacemark.live.http.Endpoint;
import dev.pacemark.live.protocol.TextSanitizer;
import dev.pacemark.model.deployment.DeploymentSpec;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The scripts, SSH client and lock identity with which this user accesses a cluster. */
public record ClusterConnection(
    NodeScriptFactory scripts, StartCommand startCommand, SshClient ssh, LockOwner localOwner) {
  /**
   * Does not contact any node.
   *
   * @param runId shared by all deployments of one run
   * @param environment the environment variables of this process
   */
  public static ClusterConnection of(
      ClusterSpec spec, DeploymentSpec deployment, String runId, Map<String, String> environment) {
    String owner = LockOwner.getLocalUserAtHost();
    Map<String, String> sshEnvironment = new HashMap<>(environment);
    String apiKey = sshEnvironment.remove(Endpoint.API_KEY_VARIABLE);
    NodeScriptFactory scripts = NodeScriptFactory.of(spec, owner);
    StartCommand startCommand = new StartCommand(spec, deployment);
    var redactor = startCommand.createRedactor(Optional.ofNullable(apiKey).map(String::strip));
    LockOwner localOwner =
        new LockOwner(
            scripts.launchId(),
            owner,
            ProcessHandle.current().pid(),
            runId,
            TextSanitizer.sanitize(deployment.name()),
            Instant.now().truncatedTo(ChronoUnit.SECONDS).toString(),
            false);
    SshClient ssh = new SshClient(spec, redactor, sshEnvironment);
    return new ClusterConnection(scripts, startCommand, ssh, localOwner);
  }

  ClusterSpec getSpec() {
    return scripts.cluster();
  }
}
