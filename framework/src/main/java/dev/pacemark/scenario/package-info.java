/** The annotations of a scenario class, and {@link dev.pacemark.scenario.Bench}. */
@NullMarked
package dev.pacemark.scenario;

import org.jspecify.annotations.NullMarked;
