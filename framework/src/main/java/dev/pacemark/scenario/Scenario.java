package dev.pacemark.scenario;

import dev.pacemark.result.Run;
import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.platform.commons.annotation.Testable;

/**
 * Marks a method as a performance test.
 *
 * <p>With {@link Load}, {@link Cases} or {@link Recorded}, the method is one test per case, and may
 * take the case's {@link Run}. Otherwise it is a single test, and takes a {@link Bench} to run its
 * own workloads. A scenario that checks nothing is bad input.
 *
 * <pre>
 * &#64;Scenario(tags = "smoke")
 * &#64;Load(input = 1024, output = 1)
 * &#64;Slo("ttft.max &lt;= 1.5s")
 * void shortPrefill() {}
 * </pre>
 */
@Documented
@Testable
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Scenario {

  /** JUnit tags, as selected by {@code mvn test -Dgroups=smoke}. Default: none. */
  String[] tags() default {};
}
