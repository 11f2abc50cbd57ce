/** The load that a scenario sends. Start at {@link dev.pacemark.workload.Workload}. */
@NullMarked
package dev.pacemark.workload;

import org.jspecify.annotations.NullMarked;
