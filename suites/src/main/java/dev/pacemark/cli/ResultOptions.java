package dev.pacemark.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of every command that writes a results directory. */
final class ResultOptions {
  @Option(
      names = "--out",
      paramLabel = "DIR",
      description = "The results directory. Default: a new one under pacemark-results.")
  @Nullable String outputDirectory;

  @Option(
      names = "--history",
      paramLabel = "DIR",
      description = "Adds the run to this history, shows its trends, and detects drift.")
  @Nullable String historyDirectory;

  @Option(names = "--no-report", description = "Skips report.html.")
  boolean noReport;

  @Option(names = "--summary-only", description = "Skips report.html, the charts and requests.csv.")
  boolean summaryOnly;
}
