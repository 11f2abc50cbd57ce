/** Parses and validates the settings of a run. */
@NullMarked
package dev.pacemark.input.config;

import org.jspecify.annotations.NullMarked;
