package dev.pacemark.execution.session;

import dev.pacemark.analysis.outcome.TestOutcome;

/** Receives each test's outcome. The console, the results and the reporters are listeners. */
public interface SessionListener {
  void onTestFinished(TestOutcome outcome);
}
