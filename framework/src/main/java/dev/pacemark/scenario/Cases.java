package dev.pacemark.scenario;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Reads a scenario's cases from a table: one test per row, in file order. A row's {@code slo} and
 * {@code within} cells add to the scenario's bounds.
 *
 * <pre>
 * &#64;Scenario
 * &#64;Cases("quick-map.tsv")
 * void quickMap(Run run) { ... }
 * </pre>
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Cases {

  /** The path of a CSV, TSV or JSON Lines file with at least the columns isl and osl. */
  String value();
}
