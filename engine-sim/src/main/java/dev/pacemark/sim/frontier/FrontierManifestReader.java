package dev.pacemark.sim.frontier;

import dev.pacemark.analysis.sweep.ManifestReader;
import dev.pacemark.analysis.sweep.SweepCell;
import dev.pacemark.analysis.sweep.SweepGrid;
import dev.pacemark.analysis.sweep.SweepMode;
import dev.pacemark.analysis.sweep.SweepObjective;
import dev.pacemark.analysis.sweep.SweepRequest;
import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.json.JsonObject;
import dev.pacemark.input.deployment.TimingCurveReader;
import dev.pacemark.model.deployment.Operator;
import dev.pacemark.model.deployment.TimingCurve;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;

/** Reads a Frontier manifest: the command line of each cell and the curves of each mode. */
public final class FrontierManifestReader implements ManifestReader {
  private static final String CURVE_SUFFIX = "_curve";
  private static final List<String> CURVE_NAMES = List.of(SweepMode.COLLECTIVE, SweepMode.MOE);

  @Override
  public SweepGrid read(JsonObject manifest, SweepRequest request, ProblemCollector problems) {
    for (String field : manifest.getFieldNames()) {
      if (field.endsWith(CURVE_SUFFIX) && !field.matches("(collective|moe)_curve")) {
        String message = "unknown curve '" + field + "'; expected collective_curve or moe_curve";
        problems.add(manifest.getLocation(field), message);
      }
    }
    List<SweepMode> modes =
        problems.parseAll(
            request.modes().isEmpty() ? manifest.getLocation("mode") : "--modes",
            request.modes().isEmpty() ? List.of(getDefaultMode(manifest)) : request.modes(),
            name -> readMode(manifest, name));
    Set<Operator> replaced = EnumSet.allOf(Operator.class);
    replaced.removeIf(
        op -> modes.isEmpty() || !modes.stream().allMatch(mode -> hasCurve(mode, op)));
    JsonObject cells = manifest.getObject("cells");
    ManifestCellReader reader = new ManifestCellReader(manifest, request.pathMapping());
    List<SweepCell> selected = new ArrayList<>();
    for (String name : cells.getFieldNames()) {
      if (request.cellFilter().test(name)) {
        selected.add(
            SweepCell.of(
                name,
                List.of(),
                cells.getLocation(name),
                () -> reader.read(name, cells.getObject(name), replaced)));
      }
    }
    return new SweepGrid(
        List.copyOf(selected), modes, SweepObjective.NONE, List.of(request.file()));
  }

  private static boolean hasCurve(SweepMode mode, Operator operator) {
    return mode.curves().stream().anyMatch(curve -> curve.operators().contains(operator));
  }

  /** Returns the manifest's {@code mode}, or else the mode that uses all of its curves. */
  private static String getDefaultMode(JsonObject manifest) {
    List<String> curveNames =
        CURVE_NAMES.stream().filter(name -> manifest.has(name + CURVE_SUFFIX)).toList();
    String curveMode = curveNames.size() == 1 ? curveNames.getFirst() : SweepMode.JOINT;
    return manifest.getString("mode", curveNames.isEmpty() ? SweepMode.NONE : curveMode);
  }

  private static SweepMode readMode(JsonObject manifest, String name) {
    List<String> curveNames =
        switch (name) {
          case SweepMode.NONE -> List.of();
          case SweepMode.COLLECTIVE, SweepMode.MOE -> List.of(name);
          case SweepMode.JOINT -> CURVE_NAMES;
          default -> throw SweepMode.createUnknownError(name, SweepMode.STANDARD_NAMES);
        };
    ProblemCollector problems = new ProblemCollector();
    var curves = problems.parseAll("", curveNames, curveName -> readCurve(manifest, curveName));
    problems.throwIfAny();
    return new SweepMode(name, curves);
  }

  private static TimingCurve readCurve(JsonObject manifest, String curveName) {
    String field = curveName + CURVE_SUFFIX;
    if (!manifest.has(field)) {
      throw new BadInputException(
          manifest.getLocation(field),
          "the modes %s and joint need the manifest field '%s'".formatted(curveName, field));
    }
    Path file = manifest.resolvePath(manifest.getString(field));
    manifest.verifyHash(field + "_sha256", file);
    // The operators that the curve replaces, unless its file specifies them.
    Set<Operator> operators =
        curveName.equals(SweepMode.MOE) ? TimingCurveReader.FUSED_MOE : Set.of(Operator.ALL_REDUCE);
    return TimingCurveReader.read(file, manifest.getString(field + "_variant", ""), operators);
  }
}
