package dev.pacemark.model.load;

import java.util.OptionalDouble;

/** The case id and the unvalidated load level limits of a scenario's capacity search. */
public record SearchOptions(String name, OptionalDouble minLevel, OptionalDouble maxLevel) {}
