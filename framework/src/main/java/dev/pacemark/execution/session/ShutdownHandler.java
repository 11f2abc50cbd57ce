package dev.pacemark.execution.session;

import dev.pacemark.target.spi.CancellationToken;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/**
 * Cancels the run on SIGINT, SIGTERM or SIGHUP, and delays JVM exit until results are saved and
 * launched processes are stopped.
 */
public final class ShutdownHandler implements AutoCloseable {
  private static final long POLL_INTERVAL_MS = 100;

  private static volatile Runnable exitAction = () -> {};

  private final CancellationToken cancellation = new CancellationToken();
  private final CountDownLatch closedLatch = new CountDownLatch(1);
  private final Thread hook = new Thread(this::onSignal, "pacemark-interruption");
  private final boolean isLive;
  private final Runnable forceStop;
  private volatile boolean isClosing;

  private ShutdownHandler(boolean isLive, Runnable forceStop) {
    this.isLive = isLive;
    this.forceStop = forceStop;
    Runtime.getRuntime().addShutdownHook(hook);
  }

  /**
   * Installs the hook for work that may hold a cluster. The timeout pauses during guarded work.
   *
   * @param forceStop stops launched processes if the work does not end before the timeout
   */
  public static ShutdownHandler ofLiveWork(Runnable forceStop) {
    return new ShutdownHandler(true, forceStop);
  }

  /** Installs the hook for work that holds no cluster. */
  public static ShutdownHandler ofOfflineWork() {
    return new ShutdownHandler(false, () -> {});
  }

  /** Sets the last action to run after a signal, such as choosing the exit code. */
  public static void setExitAction(Runnable action) {
    exitAction = action;
  }

  public CancellationToken getCancellationToken() {
    return cancellation;
  }

  /** Suspends the shutdown timeout: the remaining work is bounded in time. */
  public void beginClosing() {
    isClosing = true;
  }

  private void onSignal() {
    cancellation.cancel("the run was interrupted by a signal");
    // Scenario code or a model fit may never poll the token, so the wait has a timeout.
    long remainingMs = isLive ? 30_000 : 3000;
    try {
      while (!closedLatch.await(POLL_INTERVAL_MS, TimeUnit.MILLISECONDS) && remainingMs > 0) {
        remainingMs -=
            isClosing || (isLive && cancellation.isInterruptible()) ? 0 : POLL_INTERVAL_MS;
      }
      if (remainingMs > 0) {
        exitAction.run();
      } else {
        forceStop.run();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public void close() {
    closedLatch.countDown();
    try {
      Runtime.getRuntime().removeShutdownHook(hook);
    } catch (IllegalStateException shutdownInProgress) {
      // The hook is already running; the latch above released it.
    }
  }
}
