/** Step times from timing curves and from random forests trained on operator profiles. */
@NullMarked
package dev.pacemark.sim.cost.profile;

import org.jspecify.annotations.NullMarked;
