/** Executes cases on targets, and turns their results into verdicts. */
@NullMarked
package dev.pacemark.execution.session;

import org.jspecify.annotations.NullMarked;
