package dev.pacemark.input.config;

/** Which output files a run writes besides its summary. */
public enum OutputLevel {
  FULL,
  NO_REPORT,
  SUMMARY_ONLY
}
