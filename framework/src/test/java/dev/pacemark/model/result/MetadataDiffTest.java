package dev.pacemark.model.result;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.json.Json;
import org.junit.jupiter.api.Test;

class MetadataDiffTest {
  private static final String REPORTED_ARGS = "--tp-size 2 --page-size 1";

  private static ServerMetadata createConfiguredEnv(String args) {
    return ServerMetadata.fromJson(
        Json.createObject().put("name", "lab").put("engine", "sglang").put("args", args));
  }

  private static ServerMetadata createLiveEnv(String args, String reportedArgs) {
    return createConfiguredEnv(args)
        .mergeWith(
            ServerMetadata.fromJson(Json.createObject().put("server_settings", reportedArgs)));
  }

  private static ServerMetadata createUrlOnlyEnv(String reportedArgs) {
    return createLiveEnv(reportedArgs, reportedArgs)
        .mergeWith(ServerMetadata.fromJson(Json.createObject().put("name", "server")));
  }

  @Test
  void serverReportedDefaultsAreNotDifferences() {
    ServerMetadata simulatedEnv = createConfiguredEnv("--tp 2 --trust-remote-code");
    ServerMetadata liveEnv =
        createLiveEnv("--tp 2 --page-size 01", REPORTED_ARGS)
            .mergeWith(ServerMetadata.fromJson(Json.createObject().put("engine", "vllm")));

    assertThat(simulatedEnv.diff(createUrlOnlyEnv(REPORTED_ARGS)).listChanges()).isEmpty();
    assertThat(createUrlOnlyEnv(REPORTED_ARGS).diff(simulatedEnv).listChanges()).isEmpty();
    assertThat(liveEnv.diff(createUrlOnlyEnv(REPORTED_ARGS)).listChanges()).isEmpty();
  }

  @Test
  void flagKnownOnBothSidesIsCompared() {
    assertThat(
            createConfiguredEnv("--tp-size 4").diff(createUrlOnlyEnv(REPORTED_ARGS)).listChanges())
        .containsExactly("flag --tp-size: 4 -> 2");
    assertThat(createUrlOnlyEnv("--tp-size 2").diff(createUrlOnlyEnv(REPORTED_ARGS)).listChanges())
        .containsExactly("flag --page-size: not given -> 1");
  }

  @Test
  void configuredFlagDifferencesAreAlwaysListedOnce() {
    assertThat(
            createLiveEnv("", "")
                .diff(createLiveEnv("--tp-size 2 --quiet", "--tp-size 2"))
                .listChanges())
        .containsExactly("flag --tp-size: not given -> 2", "flag --quiet: not given -> given");
  }
}
