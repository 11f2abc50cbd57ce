/** Reads and writes delimited tables. */
@NullMarked
package dev.pacemark.common.csv;

import org.jspecify.annotations.NullMarked;
