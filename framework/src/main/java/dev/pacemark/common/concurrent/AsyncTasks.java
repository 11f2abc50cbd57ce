package dev.pacemark.common.concurrent;

import dev.pacemark.common.error.InvalidRunException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;

/** Starts tasks on virtual threads and waits for them. An interrupted wait invalidates the run. */
public final class AsyncTasks {
  private AsyncTasks() {}

  public static CompletableFuture<Void> runAsync(Runnable task) {
    return CompletableFuture.runAsync(task, Thread::startVirtualThread);
  }

  public static <T> CompletableFuture<T> supplyAsync(Supplier<T> task) {
    return CompletableFuture.supplyAsync(task, Thread::startVirtualThread);
  }

  /** Returns the task's result, or rethrows its unchecked exception on the calling thread. */
  public static <T> T await(Future<T> future) {
    try {
      return future.get();
    } catch (InterruptedException _) {
      throw restoreInterrupt();
    } catch (ExecutionException e) {
      throw unwrapCause(e);
    }
  }

  /** Like {@link #await}, for a task that must finish even if the run is interrupted. */
  public static <T> T awaitUninterruptibly(CompletableFuture<T> future) {
    try {
      return future.join();
    } catch (CompletionException e) {
      throw unwrapCause(e);
    }
  }

  public static void sleepMs(long ms) {
    try {
      Thread.sleep(ms);
    } catch (InterruptedException _) {
      throw restoreInterrupt();
    }
  }

  public static void throwIfInterrupted() {
    if (Thread.currentThread().isInterrupted()) {
      throw restoreInterrupt();
    }
  }

  /** Sets the thread's interrupt flag, and returns the exception for the caller to throw. */
  public static InvalidRunException restoreInterrupt() {
    Thread.currentThread().interrupt();
    return new InvalidRunException("the run was interrupted");
  }

  private static RuntimeException unwrapCause(Exception wrapper) {
    return switch (wrapper.getCause()) {
      case Error error -> throw error;
      case RuntimeException unchecked -> unchecked;
      case null, default -> new IllegalStateException(wrapper);
    };
  }
}
