package dev.pacemark.target.spi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.pacemark.common.error.AbortedRunException;
import org.junit.jupiter.api.Test;

class CancellationTokenTest {
  private final CancellationToken token = new CancellationToken();

  @Test
  void interruptedActionReportsFirstCancellationReason() {
    assertThatThrownBy(() ->
            token.runInterruptibly(() -> {
              token.cancel("the worker died");
              token.cancel("and then the head");
              assertThat(Thread.currentThread().isInterrupted()).isTrue();
              throw new IllegalStateException("interrupted");
            }))
        .isInstanceOf(AbortedRunException.class)
        .hasMessage("the worker died");
    assertThat(Thread.currentThread().isInterrupted()).isFalse();
  }

  @Test
  void cancellationKeepsCompletedResultAndRejectsNewActions() {
    assertThat(
            token.<String>runInterruptibly(() -> {
              token.cancel("a signal");
              return "measured";
            }))
        .isEqualTo("measured");
    assertThatThrownBy(() -> token.runInterruptibly(() -> "again")).hasMessage("a signal");
  }
}
