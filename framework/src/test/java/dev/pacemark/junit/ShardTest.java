package dev.pacemark.junit;

import static dev.pacemark.junit.EngineFixture.getTestNames;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectClass;
import static org.junit.platform.engine.discovery.DiscoverySelectors.selectMethod;

import dev.pacemark.common.csv.CsvRow;
import dev.pacemark.junit.SelectionTest.SelectableTestCase;
import dev.pacemark.scenario.Bench;
import dev.pacemark.storage.results.MergePlan;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ShardTest {
  @TempDir private Path directory;

  private EngineFixture createFixture(String shard) {
    return new EngineFixture(directory.resolve(shard.replace('/', '-')))
        .withSetting("shard", shard);
  }

  private static List<String> readMergedCaseIds(Path... directories) {
    List<CsvRow> rows = MergePlan.of(List.of(directories)).readRows();
    return rows.stream().map(row -> row.get("scenario") + " " + row.get("case_id")).toList();
  }

  @Test
  void eachTestRunsInExactlyOneShardRegardlessOfForks() {
    List<String> allTests =
        getTestNames(createFixture("1/1").run(selectClass(SelectableTestCase.class)).succeeded());
    List<String> executedTests =
        new ArrayList<>(
            getTestNames(
                createFixture("1/2").run(selectClass(SelectableTestCase.class)).succeeded()));
    assertThat(executedTests).hasSizeBetween(3, 7);
    executedTests.addAll(
        getTestNames(
            createFixture("2/2").run(selectMethod(SelectableTestCase.class, "table")).succeeded()));
    executedTests.addAll(
        getTestNames(
            createFixture("2/2").run(selectMethod(SelectableTestCase.class, "grid")).succeeded()));
    assertThatThrownBy(() ->
            readMergedCaseIds(
                createFixture("1/2").getOutputDirectory(),
                createFixture("2/2").getOutputDirectory()))
        .hasMessageContaining("the selected cases or modes differ");
    executedTests.addAll(
        getTestNames(
            createFixture("2/2")
                .run(selectMethod(SelectableTestCase.class, "bench", Bench.class))
                .succeeded()));

    assertThat(executedTests).containsExactlyInAnyOrderElementsOf(allTests);
    assertThat(
            readMergedCaseIds(
                createFixture("2/2").getOutputDirectory(),
                createFixture("1/2").getOutputDirectory()))
        .isEqualTo(readMergedCaseIds(createFixture("1/1").getOutputDirectory()));
  }

  @Test
  void individuallySelectedCaseKeepsItsShard() {
    List<String> shardTests =
        getTestNames(
            createFixture("1/2").run(selectMethod(SelectableTestCase.class, "grid")).succeeded());

    assertThat(shardTests).hasSizeGreaterThan(1);
    for (String testName : shardTests) {
      assertThat(
              getTestNames(
                  createFixture("1/2")
                      .withSetting("case", testName)
                      .run(selectClass(SelectableTestCase.class))
                      .succeeded()))
          .containsExactly(testName);
    }
  }
}
