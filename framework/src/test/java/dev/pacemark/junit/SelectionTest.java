package dev.pacemark.junit;

import static dev.pacemark.junit.EngineFixture.getTestNames;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectFile;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectPackage;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectUniqueId;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.scenario.Bench;
import dev.pacemark.scenario.Cases;
import dev.pacemark.scenario.Deployment;
import dev.pacemark.scenario.Load;
import dev.pacemark.scenario.Scenario;
import dev.pacemark.scenario.Slo;
import dev.pacemark.testing.FakeTargetProvider;
import dev.pacemark.workload.Workload;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.discovery.ClassNameFilter;
import org.junit.platform.launcher.TagFilter;
import org.junit.platform.testkit.engine.Events;

class SelectionTest {
  private static final List<String> GRID_TEST_NAMES =
      List.of(
          "grid[1k_to_8_c1]",
          "grid[1k_to_8_c4]",
          "grid[100_to_8_c1]",
          "grid[100_to_8_c4]",
          "grid[10-20_to_1_r2.5_n3]");
  private static final List<String> GROUP_TEST_NAMES =
      List.of("table[control]", "table[background]", "table[injection]");

  private EngineFixture fixture;

  @Deployment("lab.json")
  @Slo("ttft.max <= 2s")
  static class SelectableTestCase {
    @Scenario(tags = "smoke")
    @Load(
        input = {1024, 100},
        output = 8,
        concurrency = {1, 4})
    @Load(input = 20, inputMin = 10, output = 1, rate = 2.5, requests = 3)
    void grid() {}

    @Scenario
    @Cases("cases.csv")
    void table() {}

    @Scenario
    void bench(Bench bench) {
      bench.run("one", Workload.tokens(7, 1));
    }
  }

  @BeforeEach
  void createFixture(@TempDir Path directory) {
    fixture = new EngineFixture(directory);
  }

  @Test
  void classSelectorRunsAllCasesInOrderOnOneTarget() {
    Events events = fixture.run(selectClass(SelectableTestCase.class));

    assertThat(getTestNames(events.succeeded()))
        .isEqualTo(
            Stream.of(List.of("bench"), GRID_TEST_NAMES, List.of("table[zeta]"), GROUP_TEST_NAMES)
                .flatMap(List::stream)
                .toList());
    assertThat(FakeTargetProvider.EVENTS)
        .containsOnlyOnce("open", "close", "110")
        .startsWith("open")
        .endsWith("close");
  }

  @Test
  void selectsByMethod() {
    assertThat(
            getTestNames(
                fixture
                    .run(
                        selectMethod(SelectableTestCase.class, "grid"),
                        selectMethod(SelectableTestCase.class, "bench", Bench.class))
                    .succeeded()))
        .containsAll(GRID_TEST_NAMES)
        .contains("bench")
        .hasSize(6);
  }

  @Test
  void selectsByPackage() {
    Events events =
        fixture
            .configureEngine(selectPackage("dev.pacemark.junit"))
            .filters(ClassNameFilter.includeClassNamePatterns(".*SelectableTestCase"))
            .execute()
            .testEvents();

    assertThat(events.succeeded().count()).isEqualTo(10);
  }

  @Test
  void selectsByTag() {
    assertThat(
            getTestNames(
                fixture
                    .configureEngine(selectClass(SelectableTestCase.class))
                    .filters(TagFilter.includeTags("smoke"))
                    .execute()
                    .testEvents()
                    .succeeded()))
        .isEqualTo(GRID_TEST_NAMES);
  }

  @Test
  void selectsByFile() {
    fixture.withSetting("deployment", "src/test/resources/lab.json");

    assertThat(
            getTestNames(
                fixture
                    .run(
                        selectFile("src/test/resources/cases.csv"),
                        selectFile("another-engine.feature"))
                    .started()))
        .containsExactly("[zeta]", "[control]", "[background]", "[injection]");
  }

  @Test
  void uniqueIdSelectsTestAndItsGroup() {
    fixture.withSetting("deployment", "src/test/resources/lab.json");
    List<TestDescriptor> tests =
        fixture
            .run(selectClass(SelectableTestCase.class), selectFile("src/test/resources/cases.csv"))
            .started()
            .map(event -> event.getTestDescriptor())
            .toList();

    assertThat(tests)
        .hasSize(14)
        .allSatisfy(test -> {
          boolean isInGroup =
              Set.of("control", "background", "injection").contains(test.getDisplayName());
          assertThat(
                  fixture
                      .run(selectUniqueId(test.getUniqueId().toString()))
                      .succeeded()
                      .map(event -> event.getTestDescriptor().getUniqueId()))
              .contains(test.getUniqueId())
              .hasSize(isInGroup ? 3 : 1);
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          SelectableTestCase#grid[1k_to_8_c4];  1
          SelectableTestCase#grid;              5
          SelectableTestCase;                   10
          grid[*_c4];                    2
          zeta | bench;                  2
          1?0_to_8_c1;                   1
          injection;                     3
          """)
  void selectsByCasePattern(String pattern, int expectedCount) {
    fixture
        .withSetting("case", pattern)
        .run(selectClass(SelectableTestCase.class))
        .assertStatistics(stats -> stats.started(expectedCount).succeeded(expectedCount));
  }

  @Test
  void unmatchedPatternIsBadInputEvenWithTagFilter() {
    Events events =
        fixture
            .withSetting("case", "grid[typo]")
            .configureEngine(selectClass(SelectableTestCase.class))
            .filters(TagFilter.includeTags("smoke"))
            .execute()
            .testEvents();

    assertThat(EngineFixture.getThrowables(events))
        .singleElement()
        .isInstanceOf(BadInputException.class)
        .asString()
        .contains("no case matches 'grid[typo]'");
  }

  @Test
  void oneUnmatchedPatternAmongSeveralIsBadInput() {
    assertThat(
            EngineFixture.getThrowables(
                fixture
                    .withSetting("case", "zeta|typo")
                    .run(selectClass(SelectableTestCase.class))))
        .singleElement()
        .asString()
        .contains("no case matches 'typo'");
  }

  @Slo("e2e.max <= 1ms")
  abstract static class StrictTestCase extends SelectableTestCase {}

  @Slo("errors <= 0")
  interface ZeroErrorsSlo {}

  @Slo("ttft.min <= 1s")
  static class SubclassTestCase extends StrictTestCase implements ZeroErrorsSlo {}

  @Test
  void boundsOfSuperclassesAndInterfacesAreCombined() {
    assertThat(
            EngineFixture.getThrowables(
                fixture.run(selectMethod(SubclassTestCase.class, "bench", Bench.class))))
        .singleElement()
        .asString()
        .contains("missed 1 of 4 bounds");
  }

  @Test
  void discoveryOpensNoTargetAndWritesNoFiles() {
    assertThat(
            fixture
                .configureEngine(selectClass(SelectableTestCase.class))
                .discover()
                .getEngineDescriptor()
                .getDescendants())
        .filteredOn(TestDescriptor::isTest)
        .hasSize(10);
    assertThat(FakeTargetProvider.EVENTS).isEmpty();
    assertThat(fixture.getOutputDirectory()).doesNotExist();
  }

  @Test
  void repetitionsAreInterleavedAcrossCases() {
    fixture
        .withSetting("repeat", "2")
        .run(selectMethod(SelectableTestCase.class, "table"))
        .assertStatistics(stats -> stats.succeeded(4));

    assertThat(FakeTargetProvider.EVENTS)
        .containsExactly("open", "300", "100", "110", "300", "100", "110", "close");
  }
}
