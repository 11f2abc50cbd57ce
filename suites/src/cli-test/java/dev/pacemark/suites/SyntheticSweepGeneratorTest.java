package dev.pacemark.suites;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SyntheticSweepGeneratorTest {

  @Test
  void committedFilesMatchGeneratorOutput() {
    assertThat(SyntheticSweepGenerator.generateFiles())
        .isNotEmpty()
        .allSatisfy((name, expectedContent) ->
            assertThat(SyntheticSweepGenerator.OUTPUT_DIRECTORY.resolve(name))
                .hasContent(expectedContent));
  }
}
