/** SGLang's and vLLM's schedulers, and their KV cache. */
@NullMarked
package dev.pacemark.sim.scheduler;

import org.jspecify.annotations.NullMarked;
