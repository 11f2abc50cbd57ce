package dev.pacemark.input.table;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.offset;
import static org.assertj.core.api.Assertions.tuple;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.Problem;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.model.load.Trace;
import dev.pacemark.model.load.Traffic;
import dev.pacemark.model.plan.Prompt;
import dev.pacemark.model.plan.Request;
import dev.pacemark.model.plan.RequestPlan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TraceReaderTest {
  private static final String FRONTIER_HEADER = "arrived_at,num_prefill_tokens,num_decode_tokens";

  @TempDir Path directory;

  private Path writeTrace(String text) throws IOException {
    return Files.writeString(directory.resolve("chat.csv"), text);
  }

  private List<Request> readRequests(String text) throws IOException {
    RequestPlan plan =
        RequestPlan.of(Traffic.of(TraceReader.read(writeTrace(text)).toLoad()), 1, 1);
    return StreamSupport.stream(plan.streams().get(0).requests().spliterator(), false).toList();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        FRONTIER_HEADER + ",session_id\n7,100,5,0\n8.5,2000,9,1\n",
        FRONTIER_HEADER + "\n1777142839.5,2000.0,9\n1777142838,100,5",
        "\uFEFFMy trace\r\n"
            + "Arrived At;Num Prefill Tokens;Num Decode Tokens\r\n\r\n"
            + "0;100;5\r\n"
            + "1,5;2.000;9\r\n",
        "TIMESTAMP,ContextTokens,GeneratedTokens\n"
            + "2023-11-16 23:59:59.0000000,100,5\n"
            + "2023-11-17 00:00:00.5000000,2000,9\n",
        "TIMESTAMP,ContextTokens,GeneratedTokens\n"
            + "2024/05/10 00:00:00+00:00,100,5\n"
            + "2024-05-10T05:30:01.5+05:30,2000,9\n",
        "Timestamp,Model,Request tokens,Response tokens,Log Type\n"
            + "5,GPT-4,100,5,API log\n"
            + "6.5,GPT-4,2000,9,API log\n",
        "{\"timestamp\": 40, \"input_length\": 100, \"output_length\": 5, \"hash_ids\": [0]}\n"
            + "{\"timestamp\": 1540, \"input_length\": 2000, \"output_length\": 9}\n",
        "case_id,due_ms,sent_ms,input_tokens,output_tokens,outcome\n"
            + "a,0,3,100,5,ok\n"
            + "a,1500,1600,2000,9,ok\n"
      })
  void allFormatsYieldSameRequestsStartingAtZero(String text) throws IOException {
    List<Request> requests = readRequests(text);

    assertThat(requests)
        .extracting(request -> request.prompt().tokenCount(), Request::outputTokens)
        .containsExactly(tuple(100, 5), tuple(2000, 9));
    assertThat(requests.stream().mapToDouble(Request::arrivalMs).toArray())
        .containsExactly(new double[] {0, 1500}, offset(1e-3));
  }

  @Test
  void mooncakeBlocksBecomeSharedSegmentsWithPartialLast() throws IOException {
    assertThat(
            readRequests(
                    "{\"timestamp\":0,\"input_length\":600,\"output_length\":1,\"hash_ids\":[4,9]}")
                .get(0)
                .prompt()
                .sharedSegments())
        .containsExactly(new Prompt.Segment(4, 512), new Prompt.Segment(9, 88));
  }

  @Test
  void frontierBlocksDefaultTo16TokensAndEndAtPromptLength() throws IOException {
    assertThat(
            readRequests(
                FRONTIER_HEADER
                    + ",block_hash_ids,block_size\n0,20,40,4|9|7,\n0,99,1,\"[4.0, 9.0]\",32\n"))
        .extracting(request -> request.prompt().sharedSegments())
        .containsExactly(
            List.of(new Prompt.Segment(4, 16), new Prompt.Segment(9, 4)),
            List.of(new Prompt.Segment(4, 32), new Prompt.Segment(9, 32)));
  }

  @Test
  void unreplayableRowsAreReportedInNotes() throws IOException {
    Trace trace =
        TraceReader.read(
            writeTrace(
                "due_ms,input_tokens,output_tokens,cached_tokens,outcome\n"
                    + "0,9,2,,timeout\n"
                    + "1,9,0,,\n"
                    + "2,9,5,8,ok\n"));

    assertThat(trace.rows()).extracting(Trace.TraceRequest::line).containsExactly(4);
    assertThat(String.join(" ", trace.notes()))
        .contains("2 of 3, the first at line 2", "cache hits but no prefix ids");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          isl,osl/1,1;                                      :1: the header must have the columns arrived_at
          {"time": 1};                                      :1: a trace must have the fields
          @;                                                has no rows
          @/0,1,1/soon,1,1;                                 :3: arrived_at 'soon' is not a number
          @/0,1,1/,1,1;                                     :3: arrived_at '' is not a finite number
          @/0,0,1;                                          :2: num_prefill_tokens '0' must be from 1
          @/0,1,0;                                          :2: num_decode_tokens '0' must be at least 1
          @/0,1,-1;                                         :2: num_decode_tokens '-1' must be from 0
          @/0,1,2.5;                                        :2: num_decode_tokens '2.5' is not an integer
          @/0,1,1/1777142838,1,1;                           :3: this request would arrive more than 1000 days
          @,block_hash_ids/0,1,1,a|b;                       :2: block_hash_ids 'a|b' is not a list
          timestamp,contexttokens,generatedtokens/17:04.0,1,1;        is not a timestamp such as
          timestamp,request tokens,response tokens/1,0,0;             every request in the trace failed
          timestamp,input_length,output_length,hash_ids/0,64,1,1|2|3; more blocks of 512 tokens
          case_id,due_ms,input_tokens,output_tokens/a,0,1,1/b,0,1,1;  :3: another case or repetition
          """)
  void invalidTraceIsRejectedWithLineNumber(String lines, String message) throws IOException {
    Path file = writeTrace(lines.replace("@", FRONTIER_HEADER).replace('/', '\n') + "\n");

    assertThatThrownBy(() -> TraceReader.read(file))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll("chat.csv", message);
  }

  @Test
  void longTraceKeepsAllRowsAndLineNumbers() throws IOException {
    String rows = IntStream.range(0, 25_000).mapToObj(i -> i + ".125,1,1\n").collect(joining());

    assertThat(TraceReader.read(writeTrace(FRONTIER_HEADER + "\n" + rows)).rows())
        .hasSize(25_000)
        .last()
        .extracting(Trace.TraceRequest::line, Trace.TraceRequest::arrivalMs)
        .containsExactly(25_001, 24_999_000.0);
  }

  @Test
  void onlyRowsExceedingContextLengthAreRejected() throws IOException {
    ProblemCollector problems = new ProblemCollector();
    ReplayCaseFactory.createCases(
            writeTrace(FRONTIER_HEADER + "\n0,90,10\n2,95,6\n1,10,90\n"), 1, 2)
        .validateLoads(load -> load.checkContextLength(100), problems);

    assertThat(problems.toList())
        .singleElement()
        .extracting(Problem::toString)
        .asString()
        .contains("chat.csv:3", "a prompt of 95 tokens with an output of 6");
  }

  @Test
  void toStringDistinguishesTraceContentAndSpeed() throws IOException {
    Trace trace = TraceReader.read(writeTrace(FRONTIER_HEADER + "\n0,9,1\n1,9,1\n"));

    assertThat(trace.toString())
        .isEqualTo(trace.map(traceRequest -> traceRequest).toString())
        .isNotEqualTo(trace.withSpeed(2).toString())
        .isNotEqualTo(
            TraceReader.read(writeTrace(FRONTIER_HEADER + "\n0,9,2\n1,9,2\n")).toString());
  }
}
