package dev.pacemark.input.deployment;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import dev.pacemark.common.json.JsonObject;
import dev.pacemark.model.deployment.ServerArgs;
import dev.pacemark.model.deployment.TopologySpec;
import dev.pacemark.model.deployment.TopologySpec.KvTransferSpec;
import dev.pacemark.model.deployment.TopologySpec.ServerPoolSpec;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Parses the layout fields of a deployment file, and collects their errors. */
record TopologySpecParser(ProblemCollector problems) {
  private static final String ACCEPTANCE_ENV = "SGLANG_SIMULATE_ACC_LEN";

  TopologySpec parse(JsonObject json) {
    if (json.has("acceptance_length") && json.has("env")) {
      problems.add(
          json.getLocation("env"),
          "set the acceptance length only once: in env or as acceptance_length");
    }
    return new TopologySpec(
        parseField(json, "replicas", JsonObject::getPositiveInt).orElse(1),
        parseField(json, "router", JsonObject::getString),
        parseField(json, "acceptance_length", JsonObject::getNonNegative)
            .or(() -> parseObject(json, "env", TopologySpecParser::parseAcceptanceLength)),
        parseField(json, "draft_ms", JsonObject::getNonNegative),
        parseObject(json, "prefill", this::parsePool),
        parseObject(json, "decode", this::parsePool),
        parseObject(json, "kv_transfer", this::parseTransfer));
  }

  private <T> Optional<T> parseField(
      JsonObject json, String field, BiFunction<JsonObject, String, T> parser) {
    return json.has(field)
        ? problems.tryGet(json.getLocation(field), () -> parser.apply(json, field))
        : Optional.empty();
  }

  private <T> Optional<T> parseObject(
      JsonObject json, String field, Function<JsonObject, T> parser) {
    return parseField(json, field, (_, _) -> parser.apply(json.getObject(field)));
  }

  private static double parseAcceptanceLength(JsonObject env) {
    String length = env.getNode(ACCEPTANCE_ENV).asString("");
    if (env.getFieldNames().size() != 1 || !length.matches("\\d{1,4}(\\.\\d*)?")) {
      throw new BadInputException(
          "a deployment's env accepts only a number for %s; any other variable belongs in the cluster file"
              .formatted(ACCEPTANCE_ENV));
    }
    return Double.parseDouble(length);
  }

  private ServerPoolSpec parsePool(JsonObject json) {
    json.checkFieldNames(List.of("replicas", "args"), problems);
    int replicaCount = json.has("replicas") ? json.getPositiveInt("replicas") : 1;
    return new ServerPoolSpec(replicaCount, parseArgs(json));
  }

  static ServerArgs parseArgs(JsonObject json) {
    return ServerArgs.parse(json.getString("args", ""), json.getLocation("args"));
  }

  private KvTransferSpec parseTransfer(JsonObject json) {
    json.checkFieldNames(List.of("gbps", "bytes_per_token", "latency_ms"), problems);
    Optional<Double> gbps = parseField(json, "gbps", JsonObject::getNonNegative);
    if (gbps.orElse(1.0) < 0.001) {
      problems.add(json.getLocation("gbps"), "'gbps' must be at least 0.001");
    }
    return new KvTransferSpec(
        gbps,
        parseField(json, "bytes_per_token", JsonObject::getNonNegative),
        parseField(json, "latency_ms", JsonObject::getNonNegative).orElse(0.0));
  }
}
