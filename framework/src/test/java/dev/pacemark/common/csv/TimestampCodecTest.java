package dev.pacemark.common.csv;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.ZoneOffset;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TimestampCodecTest {
  private static String parseTimestamp(String text) {
    return TimestampCodec.parse(
            new TableRow("t.csv", 2, Map.of("at", text), DecimalSeparator.POINT),
            "at",
            ZoneOffset.ofHours(8))
        .toInstant()
        .toString();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2026-07-30T22:35:06+0800",
        "2026/7/30 22:35:06,000",
        "7/30/2026 10:35:06 PM",
        "30/07/2026 22:35:06",
        "30.07.2026 22:35:06",
        "30 Jul 2026 22:35:06",
        "July 30, 2026, 10:35:06 pm",
        "Thu, 30 Jul 2026 14:35:06 GMT",
        "2026-07-30 20:05:06 UTC+5:30",
        "2026-07-30 22:35:06 +0800 CST",
        "1785422106",
        "1785422106000",
        "30-Jul-2026 22:35:06.000",
        "Thu 2026-07-30 22:35:06",
        "30. Jul 2026 22:35:06",
        "7/30/2026 22:35:06 PM",
        "jul/30/2026 22:35:06",
        "2026 Jul 30 22:35:06",
        "2026/Jul/30 22:35:06",
        "2026-July-30 22:35:06",
        "30.Jul.2026 22:35:06",
        "2026-07-30 22:35:06 +08",
        "1785422106,000",
        "Thursday, July 30, 2026 at 10:35:06\u202fPM",
        "2026-07-30T14:35:06.000000000Z"
      })
  void timestampIsParsedInEverySupportedFormat(String text) {
    assertThat(parseTimestamp(text)).isEqualTo("2026-07-30T14:35:06Z");
  }

  @ParameterizedTest
  @CsvSource({
    "01/02/2026 22:35:06, the day or the month could be first",
    "7/30/26 22:35:06, two-digit year",
    "7/30/2026 22:35, has no seconds",
    "2026-07-30 22:35:06 CST, several zones",
    "2026-02-30 22:35:06, is not a time",
    "30 Foo 2026 22:35:06, is not a time",
    "2026-07-30, is not a time",
    "2026-07-30 22:35:06+25:00, is not a time",
    "46233.94, is not a time"
  })
  void ambiguousOrInvalidTimestampIsRejectedWithReason(String text, String cause) {
    assertThatThrownBy(() -> parseTimestamp(text)).hasMessageContainingAll("t.csv:2", text, cause);
  }
}
