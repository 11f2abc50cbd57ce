package dev.pacemark.cli;

import picocli.AutoComplete;
import picocli.CommandLine.Command;

/** Prints picocli's completion script. */
@Command(
    name = "completion",
    description = "Prints a script that completes commands and options in bash.",
    footer = "%nExample:%n  pacemark completion > ~/.pacemark.bash && source ~/.pacemark.bash")
final class CompletionCommand extends BaseCommand {

  @Override
  public Integer call() {
    // The running CommandLine has only this subcommand registered, so build a complete one.
    getOut().println(AutoComplete.bash("pacemark", Pacemark.createCommandLine()));
    return 0;
  }
}
