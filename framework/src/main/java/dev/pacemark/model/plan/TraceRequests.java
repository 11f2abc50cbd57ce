package dev.pacemark.model.plan;

import dev.pacemark.model.load.PromptBlocks;
import dev.pacemark.model.load.Trace;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** Converts the rows of a trace to requests on access. */
record TraceRequests(int streamIndex, Trace trace, double startMs, long seed)
    implements Iterable<Request> {
  @Override
  public Iterator<Request> iterator() {
    return IntStream.range(0, trace.rows().size()).mapToObj(this::createRequest).iterator();
  }

  private Request createRequest(int index) {
    Trace.TraceRequest row = trace.rows().get(index);
    var prompt = new Prompt(row.inputTokens(), SeedMixer.derive(seed, index), createSegments(row));
    OptionalLong session = row.routingHints().session();
    long id = session.isPresent() ? SeedMixer.derive(~seed, session.getAsLong()) : prompt.seed();
    OptionalInt priority = row.routingHints().priority();
    double arrivalMs = startMs + row.arrivalMs();
    return new Request(streamIndex, index, arrivalMs, prompt, row.outputTokens(), id, 0, priority);
  }

  private static List<Prompt.Segment> createSegments(Trace.TraceRequest row) {
    PromptBlocks blocks = row.blocks();
    int blockTokens = blocks.getBlockTokens();
    int blockCount = blocks.countBlocks(row.inputTokens());
    List<Prompt.Segment> segments = new ArrayList<>(blockCount);
    for (int i = 0; i < blockCount; i++) {
      int length = Math.min(blockTokens, row.inputTokens() - i * blockTokens);
      segments.add(new Prompt.Segment(blocks.getId(i), length));
    }
    return List.copyOf(segments);
  }
}
