package dev.pacemark.scenario;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * The maximum deviation of each case of a {@link Recorded} scenario from its recording. On the
 * simulator this tests the calibration, so both directions count. On a live server it tests for a
 * regression, so an improvement always passes.
 *
 * <pre>
 * &#64;Within("tpot.mean 5%")
 * &#64;Within(value = "ttft.mean 15%", except = "decode_c16", because = "it hit the prefix cache")
 * </pre>
 */
@Documented
@Repeatable(Within.Many.class)
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Within {

  /** Tolerances, each a metric followed by a percentage of the recorded value. */
  String[] value();

  /** The ids of the cases excluded from these tolerances. Default: none. */
  String[] except() default {};

  /** The reason for the exclusion, for the report. Required with {@link #except}. */
  String because() default "";

  /** The container for repeated annotations; not for direct use. */
  @Documented
  @Retention(RetentionPolicy.RUNTIME)
  @Target(ElementType.METHOD)
  @interface Many {
    /** The annotations, in order. */
    Within[] value();
  }
}
