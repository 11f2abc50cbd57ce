package dev.pacemark.junit;

import static dev.pacemark.junit.EngineFixture.getThrowables;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.result.Run;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Cases;
import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Load;
import dev.pacemark.scenario.Recorded;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.scenario.Slo;
import dev.pacemark.scenario.Within;
import dev.pacemark.testing.FakeTargetProvider;
import dev.pacemark.workload.Workload;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.testkit.engine.Events;

class BadInputTest {
  private EngineFixture fixture;

  @Deployment("lab.json")
  static class InvalidTestCase {
    @Scenario
    @Load(input = 100, output = 1)
    @Slo("ttft.max <= 1s")
    void valid() {}

    @Scenario
    @Load(
        input = {-5, 20_000},
        output = 1)
    @Slo({"ttft.p95 <= 10", "ttf.mean <= 1s"})
    void multipleErrors() {}

    @Scenario
    @Cases("absent.csv")
    void missingFile(Run run) {}

    @Scenario
    @Load(input = 100, output = 1)
    void noBound() {}

    @Scenario
    @Load(input = 100, output = 1)
    @Slo("tpot.mean <= 1s")
    void inapplicableBound() {}

    @Load(input = 100, output = 1)
    void missingAnnotation(Run run) {}

    @Scenario
    void noCases(Run run) {}

    @Scenario(tags = "two words")
    @Load(input = 100, output = 1)
    void invalidParameter(String run) {}

    @Scenario
    @Load(input = 100, output = 1)
    @Within("ttft.mean 5%")
    void missingRecording() {}

    @Scenario
    @Recorded("recorded.csv")
    @Within(value = "e2e.mean 5%", except = "typo")
    void invalidExclusion() {}

    @Scenario
    @Load(input = 100, output = 1)
    void uncheckedRun(Run run) {}

    @Scenario
    @Slo({"ttft.max <= 1s", "tpot.mean <= 1s"})
    void inapplicableBenchBound(Bench bench) {
      bench.run("prefill", Workload.tokens(100, 1));
    }

    @Scenario
    void unusedBench(Bench bench) {}

    @Scenario
    void invalidWorkload(Bench bench) {
      bench.run("open", Workload.tokens(0, 1).rate(2));
    }
  }

  @Slo("tpot.mean <= 1s")
  static class NoDeploymentTestCase {
    @Scenario
    @Load(input = 100, output = 1)
    void prefill() {}
  }

  static class OverridingTestCase extends InvalidTestCase {
    @Override
    void valid() {}
  }

  static final class OtherScope {
    private OtherScope() {}

    static class InvalidTestCase extends BadInputTest.InvalidTestCase {}
  }

  @BeforeEach
  void createFixture(@TempDir Path directory) {
    fixture = new EngineFixture(directory);
  }

  @Test
  void invalidScenarioSkipsAllOtherScenarios() {
    Events events = fixture.run(selectClass(InvalidTestCase.class));

    events.assertStatistics(stats -> stats.failed(9).skipped(5).succeeded(0));
    assertThat(FakeTargetProvider.EVENTS).isEmpty();
    assertThat(fixture.getOutputDirectory()).doesNotExist();
  }

  @Test
  void unselectedInvalidScenarioIsIgnored() {
    fixture
        .withSetting("case", "InvalidTestCase#valid[*]")
        .run(selectClass(InvalidTestCase.class))
        .assertStatistics(stats -> stats.started(1).succeeded(1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
              multipleErrors;             InvalidTestCase#multipleErrors, @Load: input must be at least 1, not -5
              multipleErrors;             the case 20000_to_1_c1 cannot run: the prompt is too long
              multipleErrors;             @Slo: in the bound 'ttft.p95 <= 10': '10' needs one of the units
              multipleErrors;             unknown metric 'ttf'
              missingFile;      @Cases: 'absent.csv' is neither a test resource nor a file
              noBound;          the scenario checks nothing
              inapplicableBound;    applies to no case
              missingAnnotation;        the method needs @Scenario
              noCases;          the scenario has no cases
              invalidParameter;   but not a String
              invalidParameter;   the tag 'two words'
              missingRecording;  add @Recorded
              invalidExclusion;   cannot exclude 'typo'
              invalidExclusion;   must be set together
              invalidExclusion;   none has a recorded e2e.mean
              uncheckedRun;    the scenario checked nothing
              inapplicableBenchBound;  applies to no case
          unusedBench;  the scenario checked nothing
              invalidWorkload;    run 'open': requests is required
          """)
  void eachErrorIsReportedWithItsLocation(String method, String message) {
    assertThat(getThrowables(fixture.run(selectMethod(InvalidTestCase.class, method))))
        .singleElement()
        .isInstanceOf(BadInputException.class)
        .asString()
        .contains(message);
  }

  @Test
  void overrideWithoutAnnotationsIsReported() {
    assertThat(getThrowables(fixture.run(selectClass(OverridingTestCase.class))))
        .map(Throwable::getMessage)
        .contains(
            "OverridingTestCase#valid: the method overrides a scenario, and annotations are not"
                + " inherited; repeat them");
  }

  @Test
  void duplicateScenarioNamesAreRejected() {
    Events events =
        fixture.run(
            selectMethod(InvalidTestCase.class, "valid"),
            selectMethod(OtherScope.InvalidTestCase.class, "valid"));

    assertThat(getThrowables(events))
        .hasSize(2)
        .allSatisfy(failure ->
            assertThat(failure)
                .hasMessageContaining(
                    "InvalidTestCase#valid: two classes or files have this name"));
    assertThat(FakeTargetProvider.EVENTS).isEmpty();
  }

  @Test
  void patternNotMatchingInvalidTableIsBadInput() {
    assertThat(
            getThrowables(
                fixture
                    .withSetting("case", "Other#decode")
                    .run(DiscoverySelectors.selectFile("absent.csv"))))
        .singleElement()
        .asString()
        .contains("no case matches 'Other#decode'");
  }

  @Test
  void classLevelErrorsAreReported() {
    assertThat(getThrowables(fixture.run(selectClass(NoDeploymentTestCase.class))))
        .singleElement()
        .asString()
        .contains(
            "NoDeploymentTestCase, @Deployment: no target is set",
            "NoDeploymentTestCase, @Slo: the bound 'tpot.mean <= 1 s' applies to no case");
  }

  @ParameterizedTest
  @CsvSource({
    "ulr, http://127.0.0.1:1, unknown setting",
    "url, '', the value is empty",
    "slo, '', the value is empty",
    "target, live, neither a url nor a cluster",
    "seed, one, must be an integer"
  })
  void invalidSettingDoesNotFallBackToSimulator(String setting, String value, String cause) {
    assertThat(
            getThrowables(
                fixture
                    .withSetting(setting, value)
                    .run(selectMethod(InvalidTestCase.class, "valid"))))
        .singleElement()
        .asString()
        .contains("pacemark." + setting, cause);
    assertThat(FakeTargetProvider.EVENTS).isEmpty();
  }

  @Test
  void urlWithSimulatorTargetIsRejected() {
    fixture.withSetting("target", "sim").withSetting("url", "http://127.0.0.1:1");

    assertThat(getThrowables(fixture.run(selectMethod(InvalidTestCase.class, "valid"))))
        .singleElement()
        .asString()
        .contains("a live run is never simulated");
  }
}
