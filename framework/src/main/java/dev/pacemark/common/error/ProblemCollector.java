package dev.pacemark.common.error;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;

/** Collects input errors, so that all of them are reported together. */
public final class ProblemCollector {
  private final Set<Problem> problems = new LinkedHashSet<>();

  public void add(String location, String message) {
    add(ErrorCode.INVALID_INPUT, location, message);
  }

  public void add(ErrorCode code, String location, String message) {
    problems.add(new Problem(code, location, message));
  }

  public void addAll(Collection<Problem> newProblems) {
    problems.addAll(newProblems);
  }

  /** Returns the result of {@code action}, or collects its errors at a default location. */
  public <T> Optional<T> tryGet(String location, Supplier<T> action) {
    try {
      return Optional.of(action.get());
    } catch (BadInputException e) {
      e.getProblems().forEach(problem -> problems.add(problem.withDefaultLocation(location)));
      return Optional.empty();
    }
  }

  /** Runs {@code action} and collects its errors. */
  public void tryRun(String location, Runnable action) {
    tryGet(
        location,
        () -> {
          action.run();
          return true;
        });
  }

  /** Parses {@code texts}, skipping invalid ones and collecting their errors. */
  public <T> List<T> parseAll(String location, List<String> texts, Function<String, T> parser) {
    return texts.stream()
        .flatMap(text -> tryGet(location, () -> parser.apply(text)).stream())
        .toList();
  }

  public List<Problem> toList() {
    return List.copyOf(problems);
  }

  public int size() {
    return problems.size();
  }

  public void throwIfAny() {
    if (!problems.isEmpty()) {
      throw new BadInputException(toList());
    }
  }
}
