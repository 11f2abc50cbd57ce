/** The {@code pacemark} command. */
@NullMarked
package dev.pacemark.cli;

import org.jspecify.annotations.NullMarked;
