/** Reads and writes telemetry files, and attributes their samples to cases. */
@NullMarked
package dev.pacemark.storage.telemetry;

import org.jspecify.annotations.NullMarked;
