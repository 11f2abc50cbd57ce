/** Builds the single-file HTML report and its overview page. */
@NullMarked
package dev.pacemark.report.html;

import org.jspecify.annotations.NullMarked;
