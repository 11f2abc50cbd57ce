/** Parses SGLang and vLLM flags and applies each engine's defaults. */
@NullMarked
package dev.pacemark.sim.config;

import org.jspecify.annotations.NullMarked;
