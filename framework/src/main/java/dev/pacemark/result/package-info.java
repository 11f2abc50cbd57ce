/** Scenario results and their assertions. AssertJ's {@code assertThat} is the only entry point. */
@NullMarked
package dev.pacemark.result;

import org.jspecify.annotations.NullMarked;
