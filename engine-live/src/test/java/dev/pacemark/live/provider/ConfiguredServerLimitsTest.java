package dev.pacemark.live.provider;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.json.Json;
import dev.pacemark.input.config.RunConfig;
import dev.pacemark.input.deployment.DeploymentFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ConfiguredServerLimitsTest {
  @TempDir private Path directory;

  private ConfiguredServerLimits createLimits(String field, String value) throws IOException {
    String json =
        Json.createObject().put("name", "d").put("engine", "vllm").put(field, value).toString();
    return ConfiguredServerLimits.of(
        DeploymentFile.read(Files.writeString(directory.resolve("d.json"), json)),
        RunConfig.parse(Map.of()).target());
  }

  @ParameterizedTest
  @CsvSource({"--max_model_len 4096, 4096", "--max-model-len 4096 --max-model-len 32k,"})
  void lastFlagDeterminesContextLength(String args, Integer expectedLength) throws IOException {
    assertThat(createLimits("args", args).contextLength())
        .isEqualTo(Optional.ofNullable(expectedLength));
  }

  @ParameterizedTest
  @ValueSource(strings = {"{\"vocab_size\": 300}", "{\"text_config\": {\"vocab_size\": 300}}"})
  void modelConfigVocabSizeOverridesServerValue(String config) throws IOException {
    Files.writeString(directory.resolve("config.json"), config);

    assertThat(createLimits("model", "config.json").resolveVocabSize(OptionalInt.of(9000)))
        .isEqualTo(300);
  }
}
