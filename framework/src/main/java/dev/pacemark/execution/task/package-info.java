/** Runs case tables, scenarios, capacity searches, sweeps and comparisons in a session. */
@NullMarked
package dev.pacemark.execution.task;

import org.jspecify.annotations.NullMarked;
