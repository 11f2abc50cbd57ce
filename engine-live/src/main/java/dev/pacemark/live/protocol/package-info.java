/** Encodes generation requests and parses their response streams, for each API. */
@NullMarked
package dev.pacemark.live.protocol;

import org.jspecify.annotations.NullMarked;
