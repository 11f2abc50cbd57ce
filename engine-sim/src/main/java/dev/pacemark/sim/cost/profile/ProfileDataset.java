package dev.pacemark.sim.cost.profile;

import static java.util.Objects.requireNonNull;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.model.deployment.CostModelSource;
import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.ProfileTable;
import dev.pacemark.model.deployment.TimingCurve;
import dev.pacemark.model.result.LabelledValue;
import dev.pacemark.sim.cost.CostModel;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A deployment's profiles, validated against its model and flags but not yet fitted. */
public final class ProfileDataset {
  private final CostModelSource.Profiles source;
  private final LayerSpec layer;
  private final ProfileCache cache;
  private final ProfileRowSelector selector;
  private final Map<ProfileTable, LabelledValue> notesByTable = new LinkedHashMap<>();
  private final Map<ForestKey, TrainingSet> eager = new LinkedHashMap<>();
  private final Map<ForestKey, TrainingSet> kernelOnly = new LinkedHashMap<>();

  private boolean routingFallback;

  /** Reads the profiles that {@code layer} needs, or throws with all that are missing. */
  public ProfileDataset(CostModelSource.Profiles source, LayerSpec layer, ProfileCache cache) {
    this.source = source;
    this.layer = layer;
    this.cache = cache;
    selector = new ProfileRowSelector(layer, source.config().routingSeed().isEmpty());
    ProblemCollector problems = new ProblemCollector();
    layer.getOperators().forEach(operator -> problems.tryRun("", () -> loadRows(operator)));
    problems.throwIfAny();
  }

  private void loadRows(Operator operator) {
    for (TimingCurve curve : source.curves()) {
      if (curve.operators().contains(operator)) {
        curve.getPoints(layer.tp()); // throws if the curve has no points for the TP size
        return;
      }
    }
    ProfileTable table = LayerSpec.getTable(operator);
    if (!source.tables().containsKey(table)) {
      throw new BadInputException(
          ("the profiles lack %1$s.csv, which this model needs at TP %2$s; add the file, or"
                  + " list each file, as in \"profiles\": {\"%1$s\": FILE, ...}")
              .formatted(table.getLabel(), layer.tp()));
    }
    selector.getKeys(operator).forEach(key -> loadRows(key, table, eager));
    ProfileTable kernelTable = table.toKernelOnly();
    if (layer.usesGraphs()
        && kernelTable != table
        && operator != Operator.ATTN_PREFILL
        && source.tables().containsKey(kernelTable)) {
      loadRows(ForestKey.of(operator), kernelTable, kernelOnly);
    }
  }

  private void loadRows(ForestKey key, ProfileTable table, Map<ForestKey, TrainingSet> sets) {
    Path file = requireNonNull(source.tables().get(table));
    ProfileRowSelector rowSelector = selector;
    if (key.operator() == Operator.MOE_GATING_ROUTING_TOPK
        && cache.getRows(file, table, selector, ForestKey.of(key.operator())).size() == 0) {
      rowSelector = new ProfileRowSelector(layer, !selector.uniformRouting());
      routingFallback = true;
    }
    TrainingSet rows = cache.getRows(file, table, rowSelector, key);
    if (rows.size() > 0) {
      sets.put(key, rows);
    } else if (!key.withPrefill()) {
      throw new BadInputException(
          TextFile.formatPath(file),
          "the profile has no %s times for TP %s".formatted(key.operator().getLabel(), layer.tp()));
    }
    if (!notesByTable.containsKey(table)) {
      String note = TextFile.formatPath(file) + cache.getDescription(file, table, selector);
      notesByTable.put(table, new LabelledValue("profile_" + table.getLabel(), note));
    }
  }

  /** Returns notes on the profile files for the results. */
  public List<LabelledValue> listNotes() {
    return List.copyOf(notesByTable.values());
  }

  /** Trains the forests, which is slow unless they are cached. */
  public CostModel fit() {
    ExpertLoad load = new ExpertLoad(layer.model(), source.config().routingSeed());
    var estimator =
        new OperatorCostEstimator(
            layer,
            load,
            source.config().allReduceFormula(),
            routingFallback,
            fit(eager),
            fit(kernelOnly));
    return new ProfileCostModel(layer, source.curves(), estimator);
  }

  private Map<ForestKey, ForestPredictor> fit(Map<ForestKey, TrainingSet> trainingSets) {
    Map<ForestKey, ForestPredictor> predictors = new HashMap<>();
    trainingSets.forEach((key, rows) -> {
      boolean isAllReduce = key.operator() == Operator.ALL_REDUCE;
      var grid = isAllReduce ? source.config().allReduceGrid() : source.config().operatorGrid();
      predictors.put(key, cache.getPredictor(rows, grid));
    });
    return predictors;
  }
}
