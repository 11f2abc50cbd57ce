package dev.pacemark.storage.results;

import dev.pacemark.common.io.Sha256;
import dev.pacemark.model.load.CaseSpec;
import dev.pacemark.model.result.TestName;
import org.apache.commons.lang3.StringUtils;

/** Builds scenario and case paths, relative to the results directory. */
public final class CasePathResolver {
  private static final int MAX_NAME_LENGTH = 100;

  private CasePathResolver() {}

  /** Returns the directory of one scenario. */
  public static String getDirectory(TestName owner) {
    return "cases/" + toFileName(owner.toSelector().replace('#', '.'));
  }

  static String getFile(TestName owner, CaseSpec caseSpec, int repetition, String name) {
    String directory = getDirectory(owner, caseSpec.mode(), caseSpec.id());
    return directory + "/rep" + repetition + "/" + name;
  }

  /** Returns the directory of one case. {@code mode} is empty outside a sweep. */
  public static String getDirectory(TestName owner, String mode, String caseId) {
    String modeDirectory = mode.isEmpty() ? "" : "/" + toFileName(mode);
    return getDirectory(owner) + modeDirectory + "/" + toFileName(caseId);
  }

  /** Returns a safe file name that is unique even on case-insensitive file systems. */
  private static String toFileName(String text) {
    if (text.length() <= MAX_NAME_LENGTH && text.matches("[a-z0-9][a-z0-9_.-]*")) {
      return text;
    }
    String safeName = text.replaceAll("[^A-Za-z0-9_.-]|^[.-]", "_");
    return StringUtils.left(safeName, MAX_NAME_LENGTH) + "-" + Sha256.hash(text).substring(0, 8);
  }
}
