package dev.pacemark.sim.frontier;

import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.model.metric.Unit;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** A cell's command line. Tracks which flags were read, so that none is silently ignored. */
final class FrontierArgs {
  private static final String NEGATION_PREFIX = "no-";

  /** Flags that only affect Frontier's output, caching or lookup tables, or multiple replicas. */
  private static final Pattern IGNORED_FLAGS =
      Pattern.compile(
          "metrics_config_.*|.*_(cache_dir|no_cache|num_training_job_threads)|.*_prediction_max_.*"
              + "|cluster_scheduler_config_type|replica_config_memory_margin_fraction"
              + "|vllm_v1_scheduler_config_(gpu_memory_utilization|non_kv_cache_overhead_bytes|prefix_caching_hash_algo)"
              + "|.*_(send_recv|cpu_overhead(_kernel_only)?)_input_file|.*_predictor_config_all_reduce_input_file"
              + "|(trace_request_generator_config_)?seed|log_level");

  private final String location;
  private final ProblemCollector problems;
  private final Map<String, List<String>> flags = new LinkedHashMap<>();
  private final Set<String> consumedFlags = new HashSet<>();

  /** Skips the arguments before the first flag. A later flag overrides an earlier one. */
  FrontierArgs(List<String> args, String location, ProblemCollector problems) {
    this.location = location;
    this.problems = problems;
    List<String> values = new ArrayList<>();
    for (String arg : args) {
      if (arg.startsWith("--")) {
        String[] parts = arg.substring(2).split("=", 2);
        boolean negated = parts[0].startsWith(NEGATION_PREFIX);
        values =
            new ArrayList<>(negated ? List.of("false") : List.of(parts).subList(1, parts.length));
        flags.put(negated ? parts[0].substring(NEGATION_PREFIX.length()) : parts[0], values);
      } else {
        values.add(arg);
      }
    }
  }

  boolean has(String flag) {
    return flags.containsKey(flag);
  }

  /** Returns {@code true} or {@code false} for a boolean flag. */
  String getString(String flag, String fallback) {
    consumedFlags.add(flag);
    List<String> values = flags.getOrDefault(flag, List.of(fallback));
    if (values.size() > 1) {
      addError(flag, "takes one value, not " + values.size());
    }
    return values.isEmpty() ? "true" : values.getFirst();
  }

  String getChoice(String flag, String fallback, String... supported) {
    String value = getString(flag, fallback);
    if (List.of(supported).contains(value)) {
      return value;
    }
    String actual = (has(flag) ? "is " : "defaults to ") + value;
    addError(flag, actual + ", but only " + String.join(" or ", supported) + " is modelled");
    return supported[0];
  }

  boolean isEnabled(String flag) {
    return getChoice(flag, "false", "false", "true").equals("true");
  }

  double getDouble(String flag, double fallback) {
    String text = getString(flag, Unit.formatPlain(fallback));
    if (text.matches("(\\d{1,12}(\\.\\d*)?|\\.\\d+)([eE]-?\\d)?")) {
      return Double.parseDouble(text);
    }
    addError(flag, "must be a non-negative number, not '" + text + "'");
    return fallback;
  }

  int getInt(String flag, int min, int fallback) {
    return parseInt(flag, getString(flag, Integer.toString(fallback)), min).orElse(fallback);
  }

  List<Integer> getInts(String flag, int min, List<Integer> fallback) {
    consumedFlags.add(flag);
    List<String> texts = flags.getOrDefault(flag, List.of());
    if (has(flag) && texts.isEmpty()) {
      addError(flag, "needs at least one value");
    }
    var values = texts.stream().flatMap(text -> parseInt(flag, text, min).stream()).toList();
    return values.isEmpty() ? fallback : values;
  }

  private Optional<Integer> parseInt(String flag, String text, int min) {
    if (text.matches("\\d{1,9}") && Integer.parseInt(text) >= min) {
      return Optional.of(Integer.parseInt(text));
    }
    addError(flag, "must be an integer of at least " + min + ", not '" + text + "'");
    return Optional.empty();
  }

  /** Reports an error unless the flag has Frontier's default value. */
  void requireDefault(String flag, double defaultValue) {
    if (getDouble(flag, defaultValue) != defaultValue) {
      String expected = Unit.formatPlain(defaultValue);
      addError(flag, "is " + getString(flag, "") + ", but only " + expected + " is modelled");
    }
  }

  void require(String flag) {
    if (!has(flag)) {
      addError(flag, "is missing");
    }
  }

  void addError(String flag, String cause) {
    problems.add(location, "--" + flag + " " + cause);
  }

  /** Returns the unread flags that have no effect, and reports the other unread ones as errors. */
  List<String> checkUnusedFlags() {
    List<String> ignoredFlags = new ArrayList<>();
    for (String flag : flags.keySet()) {
      if (flag.endsWith("_calibration_scale")) {
        requireDefault(flag, 1);
      } else if (!consumedFlags.contains(flag) && IGNORED_FLAGS.matcher(flag).matches()) {
        ignoredFlags.add("--" + flag);
      } else if (!consumedFlags.contains(flag)) {
        addError(flag, "is unknown and may affect the results; remove it if it does not");
      }
    }
    return ignoredFlags;
  }
}
