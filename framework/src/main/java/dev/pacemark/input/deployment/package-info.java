/** Reads and writes deployment files and the files that they reference. */
@NullMarked
package dev.pacemark.input.deployment;

import org.jspecify.annotations.NullMarked;
