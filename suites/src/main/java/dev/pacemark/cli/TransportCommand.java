package dev.pacemark.cli;

import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.live.telemetry.NcclLogAnalyzer;
import dev.pacemark.model.result.TransportCheckResult;
import dev.pacemark.model.result.Verdict;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Applies the launch-time NCCL transport check to saved logs. */
@Command(
    name = "transport",
    description = "Checks in NCCL's logs whether every node uses RDMA.",
    footer = "%nExample:%n  pacemark transport head.log worker.log --hca mlx5_0,mlx5_3")
final class TransportCommand extends BaseCommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "LOG",
      description = "A log written with NCCL_DEBUG=INFO, one per node.")
  private List<Path> logs = new ArrayList<>();

  @Option(
      names = "--hca",
      split = ",",
      paramLabel = "NAME",
      description = "The adapters that every node must use.")
  private List<String> adapterNames = new ArrayList<>();

  @Override
  public Integer call() {
    ProblemCollector problems = new ProblemCollector();
    List<String> adapters = adapterNames.stream().map(String::strip).toList();
    adapters.stream()
        .filter(name -> !name.matches(NcclLogAnalyzer.ADAPTER_REGEX))
        .forEach(name ->
            problems.add("--hca", "'" + name + "' is not an adapter such as mlx5_0 or mlx5_0:1"));
    Map<Path, TransportCheckResult> verdicts = new LinkedHashMap<>();
    logs.forEach(log ->
        problems.tryRun("", () -> verdicts.put(log, NcclLogAnalyzer.read(log).evaluate(adapters))));
    problems.throwIfAny();
    verdicts.forEach((log, verdict) -> getErr().println(TextFile.formatPath(log) + ": " + verdict));
    boolean passes = verdicts.values().stream().allMatch(TransportCheckResult::passes);
    return passes ? 0 : Verdict.INVALID.getExitCode();
  }
}
