/** The result model that targets, importers and baselines all produce. */
@NullMarked
package dev.pacemark.model.result;

import org.jspecify.annotations.NullMarked;
