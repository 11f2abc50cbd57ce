/** Exceptions and error codes, and the collection of input errors. */
@NullMarked
package dev.pacemark.common.error;

import org.jspecify.annotations.NullMarked;
