/** The model, the GPU and the content of a step, shared by schedulers and step-time models. */
@NullMarked
package dev.pacemark.sim.model;

import org.jspecify.annotations.NullMarked;
