package dev.pacemark.cli;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.execution.task.MergeTask;
import dev.pacemark.execution.task.SessionRunner;
import dev.pacemark.input.config.RunConfig;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Merges results directories. */
@Command(
    name = "report",
    description = "Merges results directories, such as shards, into one summary and report.",
    footer = "%nExample:%n  pacemark report shard-1 shard-2 --out whole")
final class ReportCommand extends BaseCommand {
  @Parameters(arity = "1..*", paramLabel = "RESULTS", description = "Results directories.")
  private List<Path> directories = new ArrayList<>();

  @Mixin final ResultOptions resultOptions = new ResultOptions();

  @Override
  public Integer call() throws IOException {
    RunConfig config = parseConfig();
    config.createProblemCollector().throwIfAny();
    Path outputDirectory = config.output().directory();
    for (Path directory : directories) {
      if (Files.exists(outputDirectory)
          && Files.exists(directory)
          && Files.isSameFile(outputDirectory, directory)) {
        throw new BadInputException(
            "--out",
            TextFile.formatPath(outputDirectory)
                + " is one of the directories to merge; choose another output directory");
      }
    }
    return SessionRunner.runTask(MergeTask.of(directories, config), getErr()::println)
        .getExitCode();
  }
}
