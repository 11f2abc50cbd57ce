package dev.pacemark.sim.server;

import dev.pacemark.common.json.Json;
import dev.pacemark.sim.scheduler.SchedulerConfig;
import dev.pacemark.sim.scheduler.TopologyConfig.DisaggregationConfig;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** The rejection of a well-formed request. SGLang uses a different JSON format per stage. */
record ErrorResponse(RejectionStage stage, String message) {
  static final ErrorResponse QUEUE_FULL =
      new ErrorResponse(RejectionStage.QUEUE, "The request queue is full.");

  enum RejectionStage {
    FRONT_END,
    SCHEDULER,
    QUEUE
  }

  /** Applies SGLang's length checks in its order, with the messages that clients match. */
  static Optional<ErrorResponse> checkLengths(SchedulerConfig config, int prompt, int output) {
    if ((long) prompt + output > config.contextTokens()) {
      String message =
          ("The input (%s tokens) and the completion (%s tokens) exceed the model's context"
                  + " length (%s tokens).")
              .formatted(prompt, output, config.contextTokens());
      return Optional.of(new ErrorResponse(RejectionStage.FRONT_END, message));
    }
    if (prompt >= config.getInputLimit() || config.getMaxOutputTokens(prompt) < 1) {
      String message =
          "Input length (%s tokens) exceeds the maximum allowed length (%s tokens)."
              .formatted(prompt, Math.min(prompt, config.getInputLimit()));
      return Optional.of(new ErrorResponse(RejectionStage.SCHEDULER, message));
    }
    Optional<DisaggregationConfig> disaggregation = config.topology().disaggregation();
    return disaggregation.flatMap(transfer -> checkLengths(transfer.prefill(), prompt, 1));
  }

  int getStatus() {
    return stage == RejectionStage.QUEUE ? 503 : 400;
  }

  /** Returns the flat error format that most endpoints use. */
  ObjectNode toFlatJson() {
    return buildFlatJson(
        getStatus(), stage == RejectionStage.QUEUE ? "503" : "BadRequestError", message);
  }

  static ObjectNode buildFlatJson(int status, String type, String message) {
    return Json.createObject()
        .put("object", "error")
        .put("message", message)
        .put("type", type)
        .putNull("param")
        .put("code", status);
  }
}
