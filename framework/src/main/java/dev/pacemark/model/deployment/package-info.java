/** The deployment under test: engine, flags, layout and step-time source. */
@NullMarked
package dev.pacemark.model.deployment;

import org.jspecify.annotations.NullMarked;
