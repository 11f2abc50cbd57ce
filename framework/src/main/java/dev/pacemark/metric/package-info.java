/** Metrics and the bounds on them. Start at {@link dev.pacemark.metric.Metrics}. */
@NullMarked
package dev.pacemark.metric;

import org.jspecify.annotations.NullMarked;
