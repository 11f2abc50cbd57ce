package dev.pacemark.sim.cost.profile;

import static dev.pacemark.model.deployment.Operator.ATTN_DECODE;
import static dev.pacemark.model.deployment.Operator.ATTN_KV_CACHE_SAVE;
import static dev.pacemark.model.deployment.Operator.ATTN_PREFILL;

import dev.pacemark.common.csv.TableRow;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.model.deployment.ModelConfig;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;

/** Selects each attention forest's training rows, in {@link AttentionFeatures} order. */
final class AttentionRowSelector {
  private static final String TRUE_MIXED = "is_true_mixed_batch";
  private static final List<String> PREFILL_COLUMNS =
      List.of(
          "batch_size",
          "kv_cache_size",
          "total_tokens",
          "avg_seq_len",
          "min_seq_len",
          "max_seq_len",
          "seq_len_variance",
          "seq_len_cv");
  private static final List<String> MIXED_DECODE_COLUMNS =
      List.of(
          "decode_batch_size",
          "decode_avg_kv_cache_size",
          "num_prefill_seqs",
          "total_prefill_tokens",
          "total_batch_size",
          "batch_composition_ratio",
          "total_tokens");

  private final ProfileRowSet rows;
  private final int blockTokens;

  AttentionRowSelector(ProfileFile profile, LayerSpec layer) {
    ModelConfig model = layer.model();
    ProfileRowSet tpRows =
        profile
            .getAllRows()
            .matchModel("n_embd", model.hiddenSize())
            .matchModel("n_q_head", model.queryHeads())
            .matchModel("n_kv_head", model.kvHeads())
            .matchTp(ProfileFile.TP_COLUMN, layer.tp());
    long nearest =
        tpRows.getDistinct("block_size").stream()
            .min(Comparator.comparingLong(size -> Math.abs(size - layer.blockTokens())))
            .orElseThrow(() -> new BadInputException(profile.getName(), "block_size is empty"));
    rows = tpRows.where("block_size", size -> size == nearest);
    blockTokens = (int) nearest;
  }

  /** Returns the profiled block size nearest to the deployment's. */
  int getBlockTokens() {
    return blockTokens;
  }

  Stream<double[]> select(ForestKey key) {
    ProfileRowSet prefills = rows.where(TRUE_MIXED, false).where("is_prefill", true);
    ProfileRowSet decodes = rows.where(TRUE_MIXED, false).where("is_prefill", false);
    return switch (key.operator()) {
      case ATTN_PREFILL ->
          key.withPrefill() ? selectMultiPrefill(prefills) : selectSinglePrefill(prefills);
      case ATTN_DECODE ->
          key.withPrefill()
              ? rows.where(TRUE_MIXED, true).extractRows(ATTN_DECODE, MIXED_DECODE_COLUMNS)
              : decodes.extractRows(ATTN_DECODE, List.of("batch_size", "kv_cache_size"));
      default ->
          rows.extractRows(
                  ATTN_KV_CACHE_SAVE, List.of("total_tokens", "kv_cache_size", "batch_size"))
              .map(row -> new double[] {row[0], row[1], row[2], Double.isNaN(row[3]) ? 0 : row[3]});
    };
  }

  private static Stream<double[]> selectSinglePrefill(ProfileRowSet prefills) {
    return prefills
        .where("prefill_chunk_size", tokens -> tokens > 0)
        .extractRows(ATTN_PREFILL, List.of("kv_cache_size", "prefill_chunk_size"))
        .map(row -> new double[] {row[0], row[1] * row[1], row[2]});
  }

  private Stream<double[]> selectMultiPrefill(ProfileRowSet prefills) {
    ProfileFile profile = rows.profile();
    double[] mixed = profile.getNumbers("is_mixed_batch");
    double[] requests = profile.getNumbers("batch_size");
    double[] ms = profile.getNumbers(ProfileFile.getTimeColumn(ATTN_PREFILL));
    Stream<double[]> prefillOnly =
        prefills
            .where(row -> mixed[row] > 0 || requests[row] > 1)
            .extractRows(ATTN_PREFILL, PREFILL_COLUMNS)
            .map(row -> ArrayUtils.add(AttentionFeatures.ofPrefills(row), row[row.length - 1]));
    Stream<double[]> withDecode =
        rows.where(TRUE_MIXED, true).indices().stream()
            .filter(_ -> profile.has("prefill_seq_lens"))
            .map(row -> ArrayUtils.add(parsePrefillFeatures(profile.getRow(row)), ms[row]));
    return Stream.concat(prefillOnly, withDecode);
  }

  private static double[] parsePrefillFeatures(TableRow row) {
    double[] lengths = parseList(row, "prefill_seq_lens");
    return AttentionFeatures.ofPrefills(lengths, parseList(row, "prefill_kv_cache_sizes"));
  }

  private static double[] parseList(TableRow row, String column) {
    String[] items = row.getText(column).replaceAll("[\\[\\]()\\s]", "").split(",");
    if (!Stream.of(items).allMatch(item -> item.matches("\\d+(\\.\\d*)?"))) {
      throw row.createError(column, "must be a list of token counts, as in [128, 64]");
    }
    return Stream.of(items).mapToDouble(Double::parseDouble).toArray();
  }
}
