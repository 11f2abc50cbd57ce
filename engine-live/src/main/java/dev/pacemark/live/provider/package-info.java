/** Implements the target interfaces for live servers, and validates their runs. */
@NullMarked
package dev.pacemark.live.provider;

import org.jspecify.annotations.NullMarked;
