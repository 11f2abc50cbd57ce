package dev.pacemark.scenario;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Reruns each case of a recording, for {@link Within} to compare with the recorded values.
 *
 * <pre>
 * &#64;Scenario
 * &#64;Recorded("tuesday.csv")
 * &#64;Within({"tpot.mean 5%", "e2e.mean 8%"})
 * void matchesTuesday() {}
 * </pre>
 *
 * <p>A row that was aborted, or in which over 1% of the requests failed, is reported as skipped. A
 * row that the simulator was fitted on is labelled in-sample.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Recorded {

  /** The path of a summary: a case table with measured columns such as tpot_mean_ms. */
  String value();
}
