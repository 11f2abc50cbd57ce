package dev.pacemark.model.metric;

/** A load parameter, counter or metric that has a numeric column in the summary. */
public interface SummaryField {
  String getColumn();
}
