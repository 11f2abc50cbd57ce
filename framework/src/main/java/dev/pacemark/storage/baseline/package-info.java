/** Reads saved results, and stores baselines and histories. */
@NullMarked
package dev.pacemark.storage.baseline;

import org.jspecify.annotations.NullMarked;
