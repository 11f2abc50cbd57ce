/** The interfaces that the simulator and the live client implement. */
@NullMarked
package dev.pacemark.target.spi;

import org.jspecify.annotations.NullMarked;
