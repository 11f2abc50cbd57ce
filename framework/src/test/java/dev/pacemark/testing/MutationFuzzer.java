package dev.pacemark.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.error.BadInputException;
import dev.pacemark.common.error.ProblemCollector;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Runs a parser on seeded mutations of a valid sample, in which each character represents one byte
 * (ISO-8859-1). For more coverage, set {@code -Dmutants.times=50} or change {@code -Dmutants.seed}.
 */
public final class MutationFuzzer {
  /** Encodings and layouts of a CSV table that every table parser must accept. */
  public static final List<UnaryOperator<String>> TABLE_VARIANTS =
      List.of(
          text -> "\u00ef\u00bb\u00bf" + text,
          text -> text.replace("\n", "\r\n"),
          text -> text.replace(',', '\t'),
          text -> text.replace(',', ';').replaceAll("(?<=\\d)\\.(?=\\d)", ","),
          text -> text.replace(",", " , "),
          text -> "Monday's run\n\n" + text + ",,\n\n",
          text -> "```csv\n" + text + "```\n",
          text -> text.replace(',', '|').replaceFirst("\n", "\n---|---\n"));

  /** The variants that apply to any text file: a byte order mark, and CRLF line endings. */
  public static final List<UnaryOperator<String>> TEXT_VARIANTS = TABLE_VARIANTS.subList(0, 2);

  private static final int ITERATION_MULTIPLIER = Integer.getInteger("mutants.times", 1);
  private static final String NON_NUMERIC_CHARACTER = "q";
  private static final Pattern NUMBER_PATTERN =
      Pattern.compile("(?<![\\w.:+-])\\d+(\\.\\d+)?(?![\\w.:-])");
  private static final Pattern VALUE_PATTERN =
      Pattern.compile("\"[^\"\\n]*+\"(?!:)|\\[[^\\[\\]]*+]|\\{[^{}]*+}|[\\w.]++");
  private static final List<String> SPECIAL_STRINGS =
      List.of(
          "\"",
          "'",
          ",",
          ";",
          "\t",
          "\n",
          "\r",
          " ",
          "\\",
          "{",
          "}",
          "[",
          "]",
          ":",
          "|",
          "=",
          "-",
          ".",
          "#",
          "%s",
          "$1",
          "\0",
          "\u00ff",
          "\u00ef\u00bb\u00bf",
          "\u001b[2J",
          " ".repeat(9000));
  private static final List<String> BOUNDARY_NUMBERS =
      List.of(
          "0",
          "-1",
          "0.5",
          "1e-320",
          "1e308",
          "1e999",
          "NaN",
          "Infinity",
          "inf",
          "2147483647",
          "2147483648",
          "9223372036854775808",
          "9".repeat(400));
  private static final List<String> REPLACEMENT_VALUES =
      List.of(
          "",
          "null",
          "true",
          "7",
          "\"\"",
          "\"x\"",
          "\"\\u0000\"",
          "\"\\ud800\"",
          "[]",
          "[[]]",
          "[null]",
          "{}",
          "{\"a\":{}}",
          "[".repeat(200));

  /** Returns a string representation of everything parsed, or throws {@code BadInputException}. */
  public interface FuzzTarget {
    String parse(byte[] input) throws Exception;
  }

  private final Random random = new Random(Long.getLong("mutants.seed", 1));
  private final Map<String, String> failures = new TreeMap<>();
  private final String sample;
  private final FuzzTarget target;
  private int rejectedCount;

  public MutationFuzzer(String sample, FuzzTarget target) {
    this.sample = sample;
    this.target = target;
  }

  /**
   * Creates a fuzzer that passes each mutation to {@code reader} as a file in {@code directory}.
   */
  public static MutationFuzzer ofFile(
      Path directory, String sample, BiFunction<Path, ProblemCollector, Object> reader) {
    return new MutationFuzzer(
        sample,
        input -> {
          ProblemCollector problems = new ProblemCollector();
          Object parsedValue =
              reader.apply(Files.write(directory.resolve("input"), input), problems);
          problems.throwIfAny();
          return parsedValue.toString().replaceAll("input:\\d+", "");
        });
  }

  /** Checks that each mutation either parses or is rejected with a user-facing message. */
  public MutationFuzzer fuzzRandomly(int iterationCount) {
    for (int i = 0; i < iterationCount * ITERATION_MULTIPLIER; i++) {
      parseAndRecordFailure(random.nextInt(4) == 0 ? mutate(mutate(sample)) : mutate(sample));
    }
    return this;
  }

  /**
   * Checks that a number containing a letter is rejected, ignored or kept as text, never misread.
   */
  public MutationFuzzer corruptNumbers(int iterationCount) {
    String expected = parseAndRecordFailure(sample);
    for (int i = 0; i < iterationCount * ITERATION_MULTIPLIER; i++) {
      MatchResult numberMatch = pickRandom(NUMBER_PATTERN.matcher(sample).results().toList());
      String corruptNumber = numberMatch.group() + NON_NUMERIC_CHARACTER + "1";
      for (String replacement : List.of(corruptNumber, '"' + corruptNumber + '"')) {
        String mutatedInput = replaceMatch(sample, numberMatch, replacement);
        String result = parseAndRecordFailure(mutatedInput);
        if (!(result.isEmpty() || result.equals(expected) || result.contains(corruptNumber))) {
          failures.put("misread " + numberMatch.start(), describeDifference(mutatedInput));
        }
      }
    }
    return this;
  }

  /**
   * Asserts that each of {@code variants} of the sample parses to the same result as the sample.
   */
  public MutationFuzzer assertEquivalentVariants(List<UnaryOperator<String>> variants) {
    String expected = parseAndRecordFailure(sample);
    for (int i = 0; i < variants.size(); i++) {
      assertThat(parseAndRecordFailure(variants.get(i).apply(sample)))
          .as("variant " + i)
          .isEqualTo(expected);
    }
    return this;
  }

  public void assertNoFailures() throws Exception {
    assertThat(target.parse(sample.getBytes(ISO_8859_1)))
        .as("parse result of the unmodified sample")
        .isNotEmpty();
    assertThat(failures).isEmpty();
    assertThat(rejectedCount).as("number of rejected mutations").isPositive();
  }

  /**
   * Returns the parse result, or an empty string if the input is rejected or the parser crashes.
   */
  private String parseAndRecordFailure(String mutatedInput) {
    try {
      String result = target.parse(mutatedInput.getBytes(ISO_8859_1));
      rejectedCount += result.isEmpty() ? 1 : 0;
      return result;
    } catch (BadInputException e) {
      rejectedCount++;
      if (e.getMessage().isBlank()
          || e.getMessage().matches("(?s).*(java\\.(lang|util)\\.|\u001b).*")) {
        failures.putIfAbsent(
            "invalid error message", e.getMessage() + " from " + describeDifference(mutatedInput));
      }
    } catch (Exception | AssertionError | StackOverflowError e) {
      String stackFrame =
          Arrays.stream(e.getStackTrace())
              .map(String::valueOf)
              .filter(frame -> frame.contains("dev.pacemark"))
              .findFirst()
              .orElse("");
      failures.putIfAbsent(
          stackFrame,
          truncate(e.toString(), 900) + " from " + describeDifference(mutatedInput) + "\n");
    }
    return "";
  }

  private String mutate(String text) {
    int startIndex = random.nextInt(text.length() + 1);
    int endIndex = Math.min(text.length(), startIndex + 1 + random.nextInt(12));
    return switch (random.nextInt(9)) {
      case 0 -> text.substring(0, startIndex);
      case 1 -> text.substring(0, startIndex) + text.substring(endIndex);
      case 2 ->
          text.substring(0, startIndex) + pickRandom(SPECIAL_STRINGS) + text.substring(startIndex);
      case 3 -> mutateLines(text);
      case 4, 5, 6 -> replaceRandomMatch(text, NUMBER_PATTERN, BOUNDARY_NUMBERS);
      default -> replaceRandomMatch(text, VALUE_PATTERN, REPLACEMENT_VALUES);
    };
  }

  private String mutateLines(String text) {
    List<String> lines = new ArrayList<>(List.of(text.split("\n", -1)));
    int sourceIndex = random.nextInt(lines.size());
    String line = random.nextBoolean() ? lines.remove(sourceIndex) : lines.get(sourceIndex);
    lines.add(random.nextInt(lines.size() + 1), random.nextBoolean() ? line : "");
    return String.join("\n", lines);
  }

  private String replaceRandomMatch(String text, Pattern pattern, List<String> replacements) {
    // Start at a random index, so that nested values are also matched.
    Matcher matcher = pattern.matcher(text);
    return matcher.find(random.nextInt(text.length() + 1))
        ? replaceMatch(text, matcher, pickRandom(replacements))
        : text;
  }

  private static String replaceMatch(String text, MatchResult match, String replacement) {
    return text.substring(0, match.start()) + replacement + text.substring(match.end());
  }

  private <T> T pickRandom(List<T> candidates) {
    return candidates.get(random.nextInt(candidates.size()));
  }

  private String describeDifference(String mutatedInput) {
    int mismatchIndex = Arrays.mismatch(sample.toCharArray(), mutatedInput.toCharArray());
    return "..." + truncate(mutatedInput.substring(Math.max(0, mismatchIndex - 40)), 90);
  }

  private static String truncate(String text, int maxLength) {
    return text.substring(0, Math.min(maxLength, text.length()));
  }
}
