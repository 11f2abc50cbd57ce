/** Hardware counter samples and their statistics. */
@NullMarked
package dev.pacemark.model.telemetry;

import org.jspecify.annotations.NullMarked;
