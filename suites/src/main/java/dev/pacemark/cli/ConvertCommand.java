package dev.pacemark.cli;

import dev.pacemark.common.error.InvalidRunException;
import dev.pacemark.input.table.ResultFileConverter;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** Prints result files as one summary. */
@Command(
    name = "convert",
    description = "Prints the result files of other tools as one summary table.",
    footer = "%nExample:%n  pacemark convert sglang_*.jsonl > summary.csv")
final class ConvertCommand extends BaseCommand {
  @Parameters(
      arity = "1..*",
      paramLabel = "FILE",
      description =
          "A summary, or results of SGLang, vLLM, GuideLLM, AIPerf, inference-perf or Frontier.")
  private List<Path> files = new ArrayList<>();

  @Override
  public Integer call() {
    ResultFileConverter converter = ResultFileConverter.of(files);
    converter.getNotes().forEach(getErr()::println);
    PrintWriter out = getOut();
    out.print(converter.toCsv());
    if (out.checkError()) {
      throw new InvalidRunException("the table could not be written to standard output");
    }
    return 0;
  }
}
