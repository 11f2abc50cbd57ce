package dev.pacemark.sim.config;

import java.util.Comparator;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Looks up GPU memory from a free-text GPU name. Engine defaults depend on it. */
final class GpuMemoryLookup {
  private static final Pattern SIZE_PATTERN =
      Pattern.compile("(?<![A-Z\\d])(\\d{1,4}) ?GI?B(?![A-Z\\d])");

  /** Nominal vendor sizes, using the most common variant of each product. */
  private static final Map<String, Integer> GIGABYTES_BY_NAME =
      Map.ofEntries(
          Map.entry("T4", 16),
          Map.entry("L4|A10G?|RTX ?4090", 24),
          Map.entry("RTX ?5090", 32),
          Map.entry("L20|L40S?|A40", 48),
          Map.entry("A100|A800|H100|H800", 80),
          Map.entry("RTX ?PRO ?6000D", 84),
          Map.entry("H20|GH200|RTX ?PRO ?6000", 96),
          Map.entry("H200", 141),
          Map.entry("G?B200", 180),
          Map.entry("MI300X", 192),
          Map.entry("MI325X", 256),
          Map.entry("G?B300|MI35[05]X", 288));

  private GpuMemoryLookup() {}

  static Optional<Integer> findGigabytes(String gpu) {
    String name = gpu.toUpperCase(Locale.ROOT).replaceAll("[^A-Z\\d]+", " ");
    Matcher matcher = SIZE_PATTERN.matcher(name);
    if (matcher.find()) {
      return Optional.of(Integer.parseInt(matcher.group(1)));
    }
    return GIGABYTES_BY_NAME.entrySet().stream()
        .filter(
            entry -> Pattern.compile("\\b(\\d+X)?(" + entry.getKey() + ")\\b").matcher(name).find())
        .map(Map.Entry::getValue)
        .min(Comparator.naturalOrder());
  }
}
