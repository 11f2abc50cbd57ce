package dev.pacemark.scenario;

import dev.pacemark.metric.Bound;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Bounds for every run of a scenario or, on a class, of all its scenarios. The bounds of a method,
 * its class and that class's superclasses and interfaces all apply.
 *
 * <pre>
 * &#64;Slo({"ttft.p95 &lt;= 10s", "output_throughput &gt;= 400 tok/s"})
 * </pre>
 *
 * <p>A bound is skipped for cases in which its metric is undefined, such as TPOT with one output
 * token. A bound that applies to no case is bad input.
 */
@Documented
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.TYPE, ElementType.METHOD})
public @interface Slo {

  /** Bounds in the syntax of {@link Bound#parse}. Units are mandatory. */
  String[] value();
}
