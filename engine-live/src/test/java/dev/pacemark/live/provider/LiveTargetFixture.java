package dev.pacemark.live.provider;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.input.config.RunConfig;
import dev.pacemark.model.deployment.DeploymentSpec;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.load.ConcurrentCases;
import dev.pacemark.model.load.GroupMembership;
import dev.pacemark.model.result.RepetitionResult;
import dev.pacemark.model.timing.RequestTiming;
import dev.pacemark.target.measurement.RepetitionMeasurer;
import dev.pacemark.target.spi.ServerLaunchListener;
import dev.pacemark.target.spi.ServerTarget;
import dev.pacemark.target.spi.Target;
import dev.pacemark.workload.Workload;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** Base class for tests against a {@link MockServer}. */
@Timeout(60)
abstract class LiveTargetFixture {
  static final Workload FOUR_TOKENS = Workload.tokens(100, 4);

  final Map<String, String> environment = new HashMap<>();
  private final Map<String, String> settings = new HashMap<>();
  private final List<Target> openTargets = new ArrayList<>();
  MockServer server;

  @BeforeEach
  void startServer() throws IOException {
    server = new MockServer();
    setOption("url", "http://127.0.0.1:" + server.getPort());
  }

  @AfterEach
  void stopServer() {
    openTargets.forEach(Target::close);
    server.close();
  }

  void setOption(String setting, String value) {
    settings.put("pacemark." + setting, value);
  }

  ServerTarget openTarget() {
    RunConfig config = RunConfig.parse(settings.keySet(), key -> Optional.of(settings.get(key)));
    assertThat(config.problems()).isEmpty();
    ServerTarget target =
        (ServerTarget)
            new LiveProvider(environment)
                .prepare(DeploymentSpec.createPlaceholder(), config.target())
                .open(ServerLaunchListener.NONE);
    openTargets.add(target);
    return target;
  }

  static RepetitionResult measure(Target target, Workload workload) {
    return RepetitionMeasurer.measure(
            target,
            new ConcurrentCases(
                List.of(
                    CaseSpec.of(
                        "case",
                        "",
                        workload.toTraffic().streams().getFirst().load(),
                        GroupMembership.NONE))),
            1,
            1)
        .getFirst();
  }

  RepetitionResult measure(Workload workload) {
    return measure(openTarget(), workload);
  }

  static RequestTiming getOnlyRequest(RepetitionResult run) {
    assertThat(run.getStream().getRequests()).hasSize(1);
    return run.getStream().getRequests().getFirst();
  }
}
