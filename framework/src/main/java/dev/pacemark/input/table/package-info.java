/** Reads case tables, recordings, traces and request logs. */
@NullMarked
package dev.pacemark.input.table;

import org.jspecify.annotations.NullMarked;
