package dev.pacemark.common.io;

/** Suppresses the warning that SLF4J prints to standard error when it has no backend. */
public final class Slf4jInitializer {
  private static final String VERBOSITY_PROPERTY = "slf4j.internal.verbosity";

  private Slf4jInitializer() {}

  /** Runs {@code initializer} with the warning off; skipped if the user set the verbosity. */
  public static synchronized void initializeSilently(Runnable initializer) {
    if (System.getProperty(VERBOSITY_PROPERTY) == null) {
      System.setProperty(VERBOSITY_PROPERTY, "ERROR");
      try {
        initializer.run();
      } finally {
        System.clearProperty(VERBOSITY_PROPERTY);
      }
    }
  }
}
