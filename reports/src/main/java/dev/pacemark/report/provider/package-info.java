/** The {@code Reporter} service implementation. */
@NullMarked
package dev.pacemark.report.provider;

import org.jspecify.annotations.NullMarked;
