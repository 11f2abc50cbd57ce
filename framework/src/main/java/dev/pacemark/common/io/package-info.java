/** Text files, atomic writes, hashes and text formatting. */
@NullMarked
package dev.pacemark.common.io;

import org.jspecify.annotations.NullMarked;
