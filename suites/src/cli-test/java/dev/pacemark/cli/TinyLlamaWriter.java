package dev.pacemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;

/** Writes a Llama model with random weights as a GGUF file smaller than 1 MB. */
final class TinyLlamaWriter {
  private static final int EMBEDDING_SIZE = 64;
  private static final int FEED_FORWARD_SIZE = 128;
  private static final int VOCABULARY_SIZE = 1024;

  /** Word tokens follow 3 special tokens and 256 byte tokens. */
  private static final int FIRST_WORD_TOKEN_ID = 3 + 256;

  private static final int TYPE_UINT32 = 4;
  private static final int TYPE_INT32 = 5;
  private static final int TYPE_FLOAT32 = 6;
  private static final int TYPE_STRING = 8;
  private static final int TYPE_ARRAY = 9;
  private static final int ALIGNMENT_BYTES = 32;

  private record Tensor(String name, int columnCount, int rowCount) {}

  private final ByteBuffer buffer = ByteBuffer.allocate(2 << 20).order(ByteOrder.LITTLE_ENDIAN);
  private final Random random = new Random(1);

  private TinyLlamaWriter() {}

  static Path writeModel(Path file) throws IOException {
    ByteBuffer bytes = new TinyLlamaWriter().encodeModel();
    return Files.write(file, Arrays.copyOf(bytes.array(), bytes.position()));
  }

  private ByteBuffer encodeModel() {
    List<Tensor> tensors = createTensors();
    Map<String, Integer> hyperparameters =
        Map.of(
            "context_length",
            32768,
            "embedding_length",
            EMBEDDING_SIZE,
            "block_count",
            1,
            "feed_forward_length",
            FEED_FORWARD_SIZE,
            "attention.head_count",
            1);
    buffer
        .put("GGUF".getBytes(UTF_8))
        .putInt(3)
        .putLong(tensors.size())
        .putLong(hyperparameters.size() + 5);
    writeString("general.architecture").putInt(TYPE_STRING);
    writeString("llama");
    hyperparameters.forEach(
        (name, size) -> writeString("llama." + name).putInt(TYPE_UINT32).putInt(size));
    writeString("llama.attention.layer_norm_rms_epsilon").putInt(TYPE_FLOAT32).putFloat(1e-5f);
    writeTokenizer();
    long offset = 0;
    for (Tensor tensor : tensors) {
      writeString(tensor.name + ".weight")
          .putInt(2)
          .putLong(tensor.columnCount)
          .putLong(tensor.rowCount)
          .putInt(0)
          .putLong(offset);
      offset += (long) Float.BYTES * tensor.columnCount * tensor.rowCount;
    }
    buffer.position((buffer.position() + ALIGNMENT_BYTES - 1) / ALIGNMENT_BYTES * ALIGNMENT_BYTES);
    tensors.forEach(tensor ->
        IntStream.range(0, tensor.columnCount * tensor.rowCount)
            .forEach(i -> buffer.putFloat(generateWeight(tensor, i / tensor.columnCount))));
    return buffer;
  }

  private static List<Tensor> createTensors() {
    List<Tensor> tensors = new ArrayList<>();
    List.of("token_embd", "output")
        .forEach(name -> tensors.add(new Tensor(name, EMBEDDING_SIZE, VOCABULARY_SIZE)));
    List.of("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm")
        .forEach(name -> tensors.add(new Tensor(name, EMBEDDING_SIZE, 1)));
    List.of("q", "k", "v", "output")
        .forEach(
            name -> tensors.add(new Tensor("blk.0.attn_" + name, EMBEDDING_SIZE, EMBEDDING_SIZE)));
    List.of("gate", "up")
        .forEach(name ->
            tensors.add(new Tensor("blk.0.ffn_" + name, EMBEDDING_SIZE, FEED_FORWARD_SIZE)));
    tensors.add(new Tensor("blk.0.ffn_down", FEED_FORWARD_SIZE, EMBEDDING_SIZE));
    return tensors;
  }

  private void writeTokenizer() {
    writeString("tokenizer.ggml.model").putInt(TYPE_STRING);
    writeString("llama");
    writeString("tokenizer.ggml.tokens")
        .putInt(TYPE_ARRAY)
        .putInt(TYPE_STRING)
        .putLong(VOCABULARY_SIZE);
    List.of("<unk>", "<s>", "</s>").forEach(this::writeString);
    IntStream.range(0, 256)
        .forEach(value -> writeString(String.format(Locale.ROOT, "<0x%02X>", value)));
    IntStream.range(FIRST_WORD_TOKEN_ID, VOCABULARY_SIZE)
        .forEach(tokenId -> writeString("\u2581w" + tokenId));
    writeString("tokenizer.ggml.token_type")
        .putInt(TYPE_ARRAY)
        .putInt(TYPE_INT32)
        .putLong(VOCABULARY_SIZE);
    IntStream.range(0, VOCABULARY_SIZE)
        .forEach(tokenId ->
            buffer.putInt(
                tokenId == 0 ? 2 : tokenId < 3 ? 3 : tokenId < FIRST_WORD_TOKEN_ID ? 6 : 1));
  }

  /**
   * Zeroes the output weights of non-word tokens: a single byte token may be invalid UTF-8, which
   * would end the stream with an error.
   */
  private float generateWeight(Tensor tensor, int rowIndex) {
    if (tensor.name.equals("output")) {
      return rowIndex < FIRST_WORD_TOKEN_ID ? 0 : (float) random.nextGaussian();
    }
    return tensor.rowCount == 1 ? 1 : (float) (0.02 * random.nextGaussian());
  }

  private ByteBuffer writeString(String value) {
    byte[] bytes = value.getBytes(UTF_8);
    return buffer.putLong(bytes.length).put(bytes);
  }
}
