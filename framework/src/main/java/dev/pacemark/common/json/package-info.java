/** Reads and writes JSON, with source locations for errors. */
@NullMarked
package dev.pacemark.common.json;

import org.jspecify.annotations.NullMarked;
