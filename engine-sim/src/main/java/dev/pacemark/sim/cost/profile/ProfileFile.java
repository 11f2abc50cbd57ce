package dev.pacemark.sim.cost.profile;

import dev.pacemark.common.csv.TableReader;
import dev.pacemark.common.csv.TableRow;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.ProfileTable;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** One profile file, whose columns are parsed to numbers lazily. Thread-safe. */
final class ProfileFile {
  static final String TP_COLUMN = "num_tensor_parallel_workers";
  private static final int LIMIT_MIB = 32;
  private static final String TIME_PREFIX = "time_stats.";

  private static final Map<String, Double> BOOLEANS =
      Map.of("true", 1.0, "false", 0.0, "yes", 1.0, "no", 0.0);

  /** Measurement conditions, which must be uniform in a file because they are not features. */
  private static final List<String> CONDITIONS =
      List.of("measurement_type", "profiling_precision", "quant_signature");

  private final String name;
  private final List<TableRow> rows = new ArrayList<>();
  private final Map<String, double[]> numbers = new ConcurrentHashMap<>();

  ProfileFile(Path file, ProfileTable table) {
    name = TextFile.formatPath(file);
    ProblemCollector problems = new ProblemCollector();
    Set<String> seen = new HashSet<>();
    // Frontier keeps duplicates only in the MoE table, and row indices determine the bootstrap.
    boolean keepDuplicates = table.toKernelOnly() == ProfileTable.MOE_KERNEL_ONLY;
    Consumer<TableRow> addRow =
        row -> {
          if (keepDuplicates || seen.add(String.join("\n", row.toMap().values()))) {
            rows.add(row);
          }
        };
    List<String> columns = List.of(getRequiredHeader(table).split(","));
    var schema = new TableReader.TableSchema(List.of(columns), Set.of(), LIMIT_MIB);
    TableReader.scan(file, schema, problems, addRow);
    problems.throwIfAny();
    CONDITIONS.forEach(this::getCondition);
  }

  /** Returns the required columns of {@code table}, as a CSV header. */
  private static String getRequiredHeader(ProfileTable table) {
    return switch (table) {
      case LINEAR_OP, LINEAR_OP_KERNEL_ONLY ->
          TP_COLUMN + ",num_tokens,n_head,n_kv_head,n_embd,n_expanded_embd,vocab_size";
      case ATTENTION, ATTENTION_KERNEL_ONLY ->
          TP_COLUMN
              + ",n_embd,n_q_head,n_kv_head,block_size,is_prefill,batch_size"
              + ",prefill_chunk_size,kv_cache_size,total_tokens";
      case MOE, MOE_KERNEL_ONLY ->
          TP_COLUMN + ",num_tokens,num_experts,router_topk,hidden_dim,expert_hidden_dim";
      case ALL_REDUCE -> "num_workers,size," + getTimeColumn(Operator.ALL_REDUCE);
    };
  }

  static String getTimeColumn(Operator operator) {
    return TIME_PREFIX + operator.getLabel() + ".median";
  }

  String getName() {
    return name;
  }

  ProfileRowSet getAllRows() {
    return new ProfileRowSet(this, IntStream.range(0, rows.size()).boxed().toList());
  }

  boolean has(String column) {
    return rows.getFirst().getColumns().contains(column);
  }

  TableRow getRow(int index) {
    return rows.get(index);
  }

  /** Returns the value that all non-blank cells of {@code column} must share; empty if none. */
  String getCondition(String column) {
    List<TableRow> nonBlank = rows.stream().filter(row -> !row.getText(column).isEmpty()).toList();
    for (TableRow row : nonBlank) {
      if (!row.getText(column).equalsIgnoreCase(nonBlank.getFirst().getText(column))) {
        throw row.createError(column, "differs from earlier rows; it must be equal in all rows");
      }
    }
    return nonBlank.isEmpty() ? "" : nonBlank.getFirst().getText(column);
  }

  /** Returns a column's values, with NaN for a blank cell, 1 for true and 0 for false. */
  double[] getNumbers(String column) {
    return numbers.computeIfAbsent(
        column, _ -> rows.stream().mapToDouble(row -> parseNumber(row, column)).toArray());
  }

  private static double parseNumber(TableRow row, String column) {
    Double booleanValue = BOOLEANS.get(row.getText(column).toLowerCase(Locale.ROOT));
    double value = booleanValue != null ? booleanValue : row.getDouble(column).orElse(Double.NaN);
    if (Double.isInfinite(value) || (value < 0 && column.startsWith(TIME_PREFIX))) {
      throw row.createError(column, "must be a non-negative number");
    }
    return value;
  }
}
