/** Request and token timings from a target, stored compactly for a million requests. */
@NullMarked
package dev.pacemark.model.timing;

import org.jspecify.annotations.NullMarked;
