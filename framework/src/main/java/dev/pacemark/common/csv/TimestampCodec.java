package dev.pacemark.common.csv;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.Month;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Formats timestamps, and parses common formats. An ambiguous one is rejected with the reason. */
public final class TimestampCodec {
  private static final int MAX_LENGTH = 80;
  private static final Pattern DATE_TIME =
      Pattern.compile(
          "(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
              + "(?<first>\\d{1,4}|[A-Z]{3,9})(?<separator>[-/. ]) ?"
              + "(?<middle>\\d{1,2}|[A-Z]{3,9})[-/., ] ?(?<last>\\d{1,4})(?:[T_]|,? (?:AT )?)"
              + "(?<hour>\\d{1,2}):(?<minute>\\d\\d)"
              + "(?::(?<second>\\d\\d)(?:[.,](?<fraction>\\d{1,9}))?)? ?(?<amPm>[AP]M)? ?"
              + "(?<utc>Z|UTC|GMT)?(?<offset>[-+]\\d{1,2}(?::?\\d\\d)?)?(?: (?<zone>[A-Z]{2,5}))?");

  /** Unix time from 2001 to 2286, in seconds, milliseconds, microseconds or nanoseconds. */
  private static final Pattern EPOCH = Pattern.compile("[1-9]\\d{9}([.,]\\d{1,9}|(\\d{3}){0,3})");

  private static final DateTimeFormatter OUTPUT_FORMAT =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSSXXX", Locale.ROOT)
          .withZone(ZoneOffset.UTC);

  private TimestampCodec() {}

  /** Formats {@code time} as ISO 8601 in UTC, with microsecond precision. */
  public static String format(Instant time) {
    return OUTPUT_FORMAT.format(time);
  }

  /** Returns epoch seconds, which a double stores with sub-microsecond precision. */
  public static double toSeconds(Instant time) {
    return time.getEpochSecond() + time.getNano() / 1e9;
  }

  public static Instant fromSeconds(double seconds) {
    return Instant.EPOCH.plus(Math.round(seconds * 1e6), ChronoUnit.MICROS);
  }

  /** Parses the cell in {@code column}; {@code defaultZone} applies if it has no offset. */
  public static OffsetDateTime parse(TableRow row, String column, ZoneId defaultZone) {
    String text = row.getText(column).toUpperCase(Locale.ROOT).replace('\u202f', ' ');
    if (EPOCH.matcher(text).matches()) {
      int nanos = parseNanos(text.substring(10).replaceFirst("[.,]", ""));
      Instant instant = Instant.ofEpochSecond(Long.parseLong(text.substring(0, 10)), nanos);
      return OffsetDateTime.ofInstant(instant, defaultZone);
    }
    try {
      Matcher match = DATE_TIME.matcher(text);
      require(text.length() <= MAX_LENGTH && match.matches(), "its format is unknown");
      return parseDate(match)
          .atTime(parseTime(match))
          .atZone(parseZone(match, defaultZone))
          .toOffsetDateTime();
    } catch (DateTimeException e) {
      throw row.createError(
          column, "is not a timestamp such as 2026-07-30T22:35:06+08:00: " + e.getMessage());
    }
  }

  private static LocalDate parseDate(Matcher match) {
    int first = parseDateField(match.group("first"));
    int middle = parseDateField(match.group("middle"));
    int last = Integer.parseInt(match.group("last"));
    if (match.group("first").matches("\\d{4}")) {
      return LocalDate.of(first, middle, last);
    }
    require(match.group("last").length() == 4, "it has a two-digit year or none");
    if (StringUtils.isAlpha(match.group("first"))) {
      require(StringUtils.isNumeric(match.group("middle")), "it has no day");
      return LocalDate.of(last, first, middle);
    }
    // Dot-separated dates are conventionally day-first.
    if (StringUtils.isAlpha(match.group("middle"))
        || match.group("separator").equals(".")
        || first > 12) {
      return LocalDate.of(last, middle, first);
    }
    require(middle > 12 || middle == first, "either the day or the month could be first");
    return LocalDate.of(last, first, middle);
  }

  /** Parses a number, or a month name that may be abbreviated. */
  private static int parseDateField(String text) {
    if (StringUtils.isNumeric(text)) {
      return Integer.parseInt(text);
    }
    return Stream.of(Month.values())
        .filter(month -> month.name().startsWith(text))
        .findFirst()
        .orElseThrow(() -> new DateTimeException("its month is unknown"))
        .getValue();
  }

  private static LocalTime parseTime(Matcher match) {
    require(match.group("second") != null, "it has no seconds, which a spreadsheet drops");
    int hour = Integer.parseInt(match.group("hour"));
    // Some formats append AM or PM to a 24-hour time.
    if (match.group("amPm") != null && hour <= 12) {
      hour = hour % 12 + (match.group("amPm").equals("PM") ? 12 : 0);
    }
    int minute = Integer.parseInt(match.group("minute"));
    int second = Integer.parseInt(match.group("second"));
    return LocalTime.of(hour, minute, second, parseNanos(match.group("fraction")));
  }

  private static int parseNanos(@Nullable String fraction) {
    return Integer.parseInt(StringUtils.rightPad(requireNonNullElse(fraction, ""), 9, '0'));
  }

  private static ZoneId parseZone(Matcher match, ZoneId defaultZone) {
    String offset = match.group("offset");
    if (offset != null) {
      // ZoneOffset needs two hour digits before a colon: +05:30, not +5:30.
      return ZoneOffset.of(offset.replaceFirst("(?<=[-+])(?=\\d:)", "0"));
    }
    require(match.group("zone") == null, "several zones share this abbreviation");
    return match.group("utc") != null ? ZoneOffset.UTC : defaultZone;
  }

  private static void require(boolean condition, String reason) {
    if (!condition) {
      throw new DateTimeException(reason);
    }
  }
}
