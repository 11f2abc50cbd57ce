/** Samples hardware counters and server metrics, and checks the NCCL transport. */
@NullMarked
package dev.pacemark.live.telemetry;

import org.jspecify.annotations.NullMarked;
