package dev.pacemark.scenario;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.platform.commons.annotation.Testable;

/**
 * Specifies the deployment file of a scenario class: the engine, its flags, and the simulator's
 * step-time model. It contains no host, so the class runs unchanged on either target.
 *
 * <pre>
 * &#64;Deployment("lab.json")
 * class NightlyScenarios { ... }
 * </pre>
 *
 * <p>In all annotations, a path is a test resource, or else relative to the module directory. The
 * setting {@code pacemark.deployment} overrides this annotation.
 */
@Documented
@Inherited
@Testable
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface Deployment {

  /** The path of the deployment's JSON file. */
  String value();
}
