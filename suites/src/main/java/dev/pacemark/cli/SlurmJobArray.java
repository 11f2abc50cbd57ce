package dev.pacemark.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.InvalidRunException;
import dev.pacemark.target.spi.CancellationToken;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A job array submitted through Slurm's command-line tools.
 *
 * @param clusterArgs the {@code --clusters} option, if {@code sbatch} reported a cluster
 */
record SlurmJobArray(String jobId, List<String> clusterArgs) {
  private static final Pattern JOB_ID_PATTERN = Pattern.compile("(?m)^(\\d+)(?:;(\\S+))?$");
  private static final long CANCEL_CHECK_MS = 100;
  private static final long MIN_POLL_MS = 500;
  private static final long MAX_POLL_MS = 15_000;

  /** A controller that is busy or restarting fails a few queries. */
  private static final int MAX_FAILED_POLLS = 20;

  private record SlurmOutput(int exitCode, String text) {}

  /** Each task logs to {@code <index>.log} in the directory of {@code script}. */
  static SlurmJobArray submit(Path script, List<Integer> taskIds, List<String> options)
      throws InterruptedException {
    List<String> command = new ArrayList<>(List.of("sbatch", "--job-name=pacemark"));
    command.addAll(options);
    command.add("--parsable");
    command.add("--array=" + taskIds.stream().map(String::valueOf).collect(joining(",")));
    command.add("--output=" + String.valueOf(script.getParent()).replace("%", "%%") + "/%a.log");
    command.add(script.toString());
    SlurmOutput output = runCommand(command);
    Matcher matcher = JOB_ID_PATTERN.matcher(output.text);
    if (output.exitCode != 0 || !matcher.find()) {
      String message = "sbatch rejected the job: " + output.text;
      throw output.text.contains("Unable to contact slurm controller")
          ? new InvalidRunException(message)
          : new BadInputException(options.isEmpty() ? "--slurm" : "--sbatch-args", message);
    }
    return new SlurmJobArray(
        matcher.group(1),
        Stream.ofNullable(matcher.group(2)).map(name -> "--clusters=" + name).toList());
  }

  /**
   * Blocks until no task is queued, polling with backoff to limit controller load. Unlike {@code
   * sbatch --wait}, this can report why a task is pending.
   */
  void awaitCompletion(CancellationToken cancellation, Consumer<String> progress)
      throws InterruptedException {
    String lastStates = "";
    int failureCount = 0;
    for (long waitedMs = 0; ; ) {
      long nextPollMs = waitedMs + Math.min(MAX_POLL_MS, MIN_POLL_MS + waitedMs / 10);
      for (; waitedMs < nextPollMs; waitedMs += CANCEL_CHECK_MS) {
        Thread.sleep(CANCEL_CHECK_MS);
        if (cancellation.getReason().isPresent()) {
          throw new InvalidRunException(cancellation.getReason().get() + "; " + cancel());
        }
      }
      SlurmOutput output =
          runOnCluster("squeue", "--me", "--all", "--array", "--noheader", "--format=%F %T %r");
      failureCount = output.exitCode == 0 ? 0 : failureCount + 1;
      if (failureCount == MAX_FAILED_POLLS) {
        throw new InvalidRunException("job " + jobId + " may still be running: " + output.text);
      }
      String states =
          failureCount == 0 ? summarizeStates(output.text) : "squeue failed: " + output.text;
      if (states.isEmpty()) {
        return;
      }
      if (!states.equals(lastStates)) {
        progress.accept("job " + jobId + ": " + states);
        lastStates = states;
      }
    }
  }

  /** Such as {@code 2 pending (Resources), 1 running}. */
  private String summarizeStates(String squeueOutput) {
    Map<String, Integer> counts = new TreeMap<>();
    for (String[] fields : squeueOutput.lines().map(line -> line.split(" ", 3)).toList()) {
      if (fields.length == 3 && fields[0].equals(jobId)) {
        String reason = fields[2].equals("None") ? "" : " (" + fields[2] + ")";
        counts.merge(fields[1].toLowerCase(Locale.ROOT) + reason, 1, Integer::sum);
      }
    }
    return counts.keySet().stream()
        .map(state -> counts.get(state) + " " + state)
        .collect(joining(", "));
  }

  private String cancel() throws InterruptedException {
    SlurmOutput output = runOnCluster("scancel", jobId);
    String state = output.exitCode == 0 ? "was cancelled" : "may still be running: " + output.text;
    return "job " + jobId + " " + state;
  }

  private SlurmOutput runOnCluster(String... command) throws InterruptedException {
    return runCommand(Stream.concat(Stream.of(command), clusterArgs.stream()).toList());
  }

  private static SlurmOutput runCommand(List<String> command) throws InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    // The user's filter variables could hide the job.
    builder.environment().keySet().removeIf(name -> name.matches("(SQUEUE|SCANCEL)_.*"));
    try {
      Process process = builder.start();
      process.getOutputStream().close();
      String text = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
      return new SlurmOutput(process.waitFor(), text);
    } catch (IOException e) {
      throw new InvalidRunException(
          command.getFirst() + " cannot be started; --slurm needs Slurm's commands on the PATH");
    }
  }
}
