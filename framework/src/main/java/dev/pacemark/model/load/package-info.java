/** Cases and their loads: lengths, arrivals, conversations and traces. */
@NullMarked
package dev.pacemark.model.load;

import org.jspecify.annotations.NullMarked;
