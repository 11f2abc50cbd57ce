/** Summaries of a test, without per-request data, and the history of its runs. */
@NullMarked
package dev.pacemark.report.summary;

import org.jspecify.annotations.NullMarked;
