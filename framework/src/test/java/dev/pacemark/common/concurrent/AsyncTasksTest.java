package dev.pacemark.common.concurrent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.common.error.InvalidRunException;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class AsyncTasksTest {
  @Test
  void awaitRethrowsTaskExceptionUnwrapped() {
    InvalidRunException exception = new InvalidRunException("node failed");
    CompletableFuture<Void> task =
        AsyncTasks.runAsync(() -> {
          throw exception;
        });

    assertThatThrownBy(() -> AsyncTasks.await(task)).isSameAs(exception);
    assertThatThrownBy(() -> AsyncTasks.awaitUninterruptibly(task)).isSameAs(exception);
  }

  @Test
  void interruptedAwaitInvalidatesRunAndKeepsInterruptFlag() {
    Thread.currentThread().interrupt();

    assertThatThrownBy(() -> AsyncTasks.await(new CompletableFuture<>()))
        .isInstanceOf(InvalidRunException.class);
    assertThat(Thread.interrupted()).isTrue();
  }

  @Test
  void uninterruptibleAwaitReturnsResultAndKeepsInterruptFlag() {
    Thread.currentThread().interrupt();

    int result = AsyncTasks.awaitUninterruptibly(AsyncTasks.supplyAsync(() -> 7));

    assertThat(Thread.interrupted()).isTrue();
    assertThat(result).isEqualTo(7);
  }
}
