/** Combines schedulers: replicas, routing, DP attention and prefill/decode disaggregation. */
@NullMarked
package dev.pacemark.sim.engine.topology;

import org.jspecify.annotations.NullMarked;
