/** The JUnit Platform test engine, which resolves selectors to a test tree and runs it. */
@NullMarked
package dev.pacemark.junit;

import org.jspecify.annotations.NullMarked;
