package dev.pacemark.input;

import static dev.pacemark.testing.MutationFuzzer.TABLE_VARIANTS;
import static dev.pacemark.testing.MutationFuzzer.TEXT_VARIANTS;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.io.ShellQuoter;
import dev.pacemark.common.io.TextFile;
import dev.pacemark.input.deployment.TimingCurveReader;
import dev.pacemark.input.table.CaseTableReader;
import dev.pacemark.input.table.RequestLogReader;
import dev.pacemark.input.table.ResultFileConverter;
import dev.pacemark.input.table.TraceReader;
import dev.pacemark.model.deployment.ServerArgs;
import dev.pacemark.model.metric.BoundParser;
import dev.pacemark.storage.telemetry.OfflineAttributor;
import dev.pacemark.storage.telemetry.TelemetryAttribution;
import dev.pacemark.testing.MutationFuzzer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Fuzzes the parser of each input format. The sample values are synthetic. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class InputMutationTest {

  @TempDir private Path tempDirectory;

  @Test
  void fuzzCaseTableParser() throws Exception {
    MutationFuzzer.ofFile(
            tempDirectory,
            """
            case_id,role,isl,osl,isl_min,concurrency,num_prompts,request_rate,start_after_s,slo
            a,control,1024,16,512,2,4,2.5,,ttft.p95 <= 10 s
            b,decode_background,2048,64,,8,16,,,
            c,prefill_injection,32768,1,,1,1,,1.25,
            """,
            (file, problemCollector) ->
                CaseTableReader.readCases(file, problemCollector).getCases())
        .assertEquivalentVariants(TABLE_VARIANTS)
        .fuzzRandomly(300)
        .corruptNumbers(30)
        .assertNoFailures();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sglang.jsonl",
        "vllm.log",
        "guidellm.json",
        "aiperf.json",
        "aiperf.jsonl",
        "inference-perf.json",
        "frontier.csv",
        "summary.csv"
      })
  void fuzzBenchmarkImporters(String fileName) throws Exception {
    MutationFuzzer fuzzer =
        MutationFuzzer.ofFile(
            tempDirectory,
            Files.readString(Path.of("src/test/resources/samples", fileName), ISO_8859_1),
            (file, _) -> ResultFileConverter.of(List.of(file)).toCsv());
    fuzzer
        .assertEquivalentVariants(fileName.endsWith(".csv") ? TABLE_VARIANTS : TEXT_VARIANTS)
        .fuzzRandomly(100)
        .corruptNumbers(20)
        .assertNoFailures();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "arrived_at,num_prefill_tokens,num_decode_tokens,block_hash_ids\n"
            + "0.5,40,7,1 2\n"
            + "1.25,90,9,1 3\n",
        "TIMESTAMP,ContextTokens,GeneratedTokens\n"
            + "2023-11-16 18:15:46.68,374,44\n"
            + "2023-11-16 18:15:50.99,96,9\n",
        "{\"timestamp\": 0, \"input_length\": 900, \"output_length\": 5, \"hash_ids\": [0, 1]}\n"
            + "{\"timestamp\": 70, \"input_length\": 600, \"output_length\": 7, \"hash_ids\": [0,"
            + " 3]}\n"
      })
  void fuzzTraceParser(String sample) throws Exception {
    MutationFuzzer.ofFile(
            tempDirectory,
            sample,
            (file, _) ->
                TraceReader.read(file).rows().stream()
                    .map(traceRequest ->
                        List.of(
                            traceRequest.arrivalMs(), traceRequest.toLoad(), traceRequest.blocks()))
                    .toList())
        .assertEquivalentVariants(sample.startsWith("{") ? TEXT_VARIANTS : TABLE_VARIANTS)
        .fuzzRandomly(200)
        .corruptNumbers(20)
        .assertNoFailures();
  }

  @Test
  void fuzzRequestLogParser() throws Exception {
    MutationFuzzer.ofFile(
            tempDirectory,
            "due_ms,input_tokens,output_tokens,ttft_ms,e2e_ms,cached_tokens\n"
                + "0,900,10,110.5,210.5,128\n"
                + "1500.5,200,20,21.25,420.5,0\n",
            (file, problemCollector) ->
                RequestLogReader.read(file, problemCollector, _ -> {}).stream()
                    .map(run -> run.groups())
                    .toList())
        .assertEquivalentVariants(TABLE_VARIANTS)
        .fuzzRandomly(200)
        .corruptNumbers(20)
        .assertNoFailures();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "timestamp,index,power.draw [W]\n"
            + "2026/07/31 16:58:30.25,0,300.5 W\n"
            + "2026/07/31 16:58:31.25,0,310.25 W\n",
        "time,node,device,metric,value\n"
            + "2026-07-31T08:59:00Z,a,nic,bytes_total,10.5\n"
            + "2026-07-31T08:59:01Z,a,nic,bytes_total,90\n"
      })
  void fuzzTelemetryParser(String sample) throws Exception {
    Path summaryFile =
        Files.writeString(
            tempDirectory.resolve("summary.csv"),
            "case_id,started_at,ended_at\nall,1970-01-01T00:00:00Z,2100-01-01T00:00:00Z\n");
    Path outputFile = tempDirectory.resolve(TelemetryAttribution.FILE_NAME);
    MutationFuzzer.ofFile(
            tempDirectory,
            sample,
            (file, _) -> {
              OfflineAttributor.attribute(
                      summaryFile, List.of(file), Optional.empty(), Map.of(), _ -> {})
                  .write(outputFile);
              return TextFile.read(outputFile);
            })
        .assertEquivalentVariants(TABLE_VARIANTS)
        .fuzzRandomly(200)
        .corruptNumbers(10)
        .assertNoFailures();
  }

  @Test
  void fuzzCurveParser() throws Exception {
    BiFunction<Path, ProblemCollector, Object> reader =
        (file, _) -> TimingCurveReader.read(file, "", Set.of());
    MutationFuzzer.ofFile(tempDirectory, "tp,bytes,ms\n2,4096,0.0125\n2,65536,0.41\n", reader)
        .assertEquivalentVariants(TABLE_VARIANTS)
        .fuzzRandomly(150)
        .corruptNumbers(10)
        .assertNoFailures();
    MutationFuzzer.ofFile(
            tempDirectory,
            """
            {"version": 1, "description": "synthetic", "replaces": ["all_reduce"], "x": "bytes",
             "variants": {"drop_mean": {
              "tp1": [[4096,0.0000], [65536,0.0000], [33554432,0.0000]],
              "tp2": [[4096,0.0040], [65536,0.0043], [33554432,0.1678]]}}}
            """,
            reader)
        .fuzzRandomly(150)
        .corruptNumbers(10)
        .assertNoFailures();
  }

  @Test
  void fuzzBoundParser() throws Exception {
    for (String bound :
        List.of("ttft.p99.9 <= 10.5 s", "goodput(ttft <= 500 ms, tpot <= 50 ms) >= 2 req/s")) {
      new MutationFuzzer(
              bound, input -> BoundParser.parseLimit(new String(input, UTF_8)).toString())
          .fuzzRandomly(400)
          .corruptNumbers(5)
          .assertNoFailures();
    }
    new MutationFuzzer(
            "tpot.mean 5 %",
            input -> BoundParser.parseTolerance(new String(input, UTF_8)).toString())
        .fuzzRandomly(200)
        .corruptNumbers(1)
        .assertNoFailures();
  }

  @Test
  void fuzzShellArgumentParser() throws Exception {
    new MutationFuzzer(
            "--a 'b c' \"d \\\" $e\" f\\ g --json '{\"k\": [1, 2]}'",
            input -> {
              List<String> arguments = ServerArgs.tokenize(new String(input, UTF_8));
              assertThat(ServerArgs.tokenize(ShellQuoter.quoteAll(arguments))).isEqualTo(arguments);
              return arguments.toString();
            })
        .fuzzRandomly(1000)
        .assertNoFailures();
  }
}
