/** Metric keys, their units, and limits on their values. */
@NullMarked
package dev.pacemark.model.metric;

import org.jspecify.annotations.NullMarked;
