/** Generates requests from traffic and a seed, and schedules their send times. */
@NullMarked
package dev.pacemark.model.plan;

import org.jspecify.annotations.NullMarked;
