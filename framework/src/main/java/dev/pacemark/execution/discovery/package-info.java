/** Parses scenario classes and case tables, and validates them without running them. */
@NullMarked
package dev.pacemark.execution.discovery;

import org.jspecify.annotations.NullMarked;
