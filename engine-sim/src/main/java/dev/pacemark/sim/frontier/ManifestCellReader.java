package dev.pacemark.sim.frontier;

import dev.pacemark.analysis.sweep.SweepCell;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.common.json.JsonObject;
import dev.pacemark.input.deployment.ModelConfigReader;
import dev.pacemark.model.deployment.CostModelSource;
import dev.pacemark.model.deployment.DeploymentSpec;
import dev.pacemark.model.deployment.ModelConfig;
import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.PathMapping;
import dev.pacemark.model.deployment.ProfileModelConfig;
import dev.pacemark.model.deployment.ProfileTable;
import dev.pacemark.model.deployment.ServerArgs;
import dev.pacemark.model.deployment.ServingEngine;
import dev.pacemark.model.load.CaseTable;
import dev.pacemark.model.result.LabelledValue;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Reads the cells of one manifest. */
record ManifestCellReader(JsonObject manifest, PathMapping paths) {
  /**
   * Reads a cell's command line, or throws with all errors and missing files.
   *
   * @param replaced the operators that need no profile, because every mode has a curve for them
   */
  SweepCell.CellSpec read(String name, JsonObject cell, Set<Operator> replaced) {
    ProblemCollector problems = new ProblemCollector();
    String location = cell.getLocation("argv") + " (" + name + ")";
    FrontierArgs argv = new FrontierArgs(cell.getStrings("argv"), location, problems);
    String modelName = argv.getString("replica_config_model_name", "meta-llama/Llama-2-7b-hf");
    Optional<ModelConfig> model = problems.tryGet(location, () -> readModel(modelName));
    int tp = parseTensorParallel(argv, model);
    ServerArgs args = SchedulerFlagsTranslator.translate(argv, tp, location);
    ProfileModelConfig config = PredictorFlagsParser.parse(argv, tp);
    Map<ProfileTable, Path> tables = new EnumMap<>(ProfileTable.class);
    for (ProfileTable table : ProfileTable.values()) {
      String path = PredictorFlagsParser.resolvePath(argv, table, modelName, getCheckout());
      Path file = manifest.resolvePath(path);
      boolean hasFlag = argv.has(PredictorFlagsParser.getFlagName(table));
      boolean isRequired =
          switch (table.toKernelOnly()) {
            case ALL_REDUCE -> tp > 1 && !replaced.contains(Operator.ALL_REDUCE);
            case MOE_KERNEL_ONLY -> model.map(ModelConfig::hasExperts).orElse(hasFlag);
            default -> true;
          };
      if (isRequired && (!table.isKernelOnly() || SchedulerFlagsTranslator.usesGraphs(argv))) {
        tables.put(table, file);
      }
    }
    TextFile.checkFilesExist(tables.values(), problems);
    TraceReplayConfig replay = TraceReplayConfig.parse(argv);
    Path trace = manifest.resolvePath(replay.path());
    Optional<CaseTable> cases = Optional.empty();
    if (!replay.path().isEmpty()) {
      cases = problems.tryGet(location, () -> replay.readCase(verifyTrace(trace)));
    }
    List<String> ignoredFlags = argv.checkUnusedFlags();
    problems.throwIfAny();
    var cost =
        new CostModelSource.Profiles(
            Collections.unmodifiableMap(tables), model.orElseThrow(), List.of(), config);
    String gpu = PredictorFlagsParser.getDevice(argv);
    return new SweepCell.CellSpec(
        new DeploymentSpec(Optional.empty(), name, ServingEngine.VLLM, modelName, gpu, args, cost),
        cases.orElseThrow(),
        trace,
        List.of(new LabelledValue("flags_without_effect", String.join(" ", ignoredFlags))));
  }

  private String getCheckout() {
    return manifest.getString("frontier_checkout", ".");
  }

  private ModelConfig readModel(String name) {
    String defaultPath = getCheckout() + "/data/config/models";
    Path directory = paths.modelsDirectory().orElseGet(() -> manifest.resolvePath(defaultPath));
    Path file = ModelConfigReader.resolveByName(directory, name);
    if (!Files.exists(file)) {
      String message = "no such file; set --models to the directory with the config of " + name;
      throw new BadInputException(TextFile.formatPath(file), message);
    }
    return ModelConfigReader.read(file);
  }

  private static int parseTensorParallel(FrontierArgs argv, Optional<ModelConfig> model) {
    argv.getChoice("sys_arch", "co-location", "co-location");
    argv.requireDefault("cluster_config_num_replicas", 1);
    argv.requireDefault("replica_config_attn_data_parallel_size", 1);
    argv.requireDefault("replica_config_moe_expert_parallel_size", 1);
    argv.requireDefault("replica_config_num_pipeline_stages", 1);
    int tp = argv.getInt("replica_config_attn_tensor_parallel_size", 1, 1);
    String expertTpFlag = "replica_config_moe_tensor_parallel_size";
    if (argv.getInt(expertTpFlag, 1, 1) != tp
        && model.filter(ModelConfig::hasExperts).isPresent()) {
      argv.addError(expertTpFlag, "must equal the attention TP size, " + tp);
    }
    return tp;
  }

  /** Checks {@code trace} against its SHA-256 in the manifest's trace list, if it has one. */
  private Path verifyTrace(Path trace) {
    if (manifest.has("traces")) {
      JsonObject traces = manifest.getObject("traces");
      for (String name : traces.getFieldNames()) {
        JsonObject entry = traces.getObject(name);
        if (entry.has("trace")
            && entry.resolvePath(entry.getString("trace")).normalize().equals(trace.normalize())) {
          entry.verifyHash("trace_sha256", trace);
        }
      }
    }
    return trace;
  }
}
