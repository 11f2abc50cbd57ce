/** Background tasks, waits and interrupt handling. */
@NullMarked
package dev.pacemark.common.concurrent;

import org.jspecify.annotations.NullMarked;
