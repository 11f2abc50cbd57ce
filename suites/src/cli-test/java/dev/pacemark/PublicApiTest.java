package dev.pacemark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Member;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Type;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apiguardian.api.API;
import org.junit.jupiter.api.Test;

/**
 * Verifies the public Java API. A released line of public-api.txt must never change or be removed.
 */
class PublicApiTest {
  static final String[] API_PACKAGES = {
    "dev.pacemark.metric", "dev.pacemark.workload", "dev.pacemark.result", "dev.pacemark.scenario"
  };

  private static final Path API_LISTING_FILE = Path.of("src/test/public-api.txt");

  private static final List<Class<?>> API_TYPES =
      new ClassFileImporter()
              .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS)
              .importPackages(API_PACKAGES)
              .stream()
              .<Class<?>>map(JavaClass::reflect)
              .filter(type -> Modifier.isPublic(type.getModifiers()))
              .toList();

  @Test
  void signaturesMatchApiListing() throws IOException {
    assertThat(listSignatures().toList())
        .as("the public API; a new member gets a line in %s", API_LISTING_FILE)
        .containsExactlyInAnyOrderElementsOf(Files.readAllLines(API_LISTING_FILE));
  }

  @Test
  void signaturesExposeNoInternalTypes() {
    assertThat(listSignatures()).isNotEmpty().noneMatch(line -> line.contains("dev.pacemark"));
  }

  @Test
  void apiClassesAllowCompatibleEvolution() {
    assertThat(API_TYPES)
        .filteredOn(type -> !type.isInterface())
        .isNotEmpty()
        .allMatch(type -> Modifier.isFinal(type.getModifiers()))
        .noneMatch(type -> type.isRecord() || type.isEnum())
        .noneMatch(Iterable.class::isAssignableFrom)
        .noneMatch(Comparable.class::isAssignableFrom);
  }

  /** Returns the API's signatures, without the package prefixes of API, JDK and AssertJ types. */
  private static Stream<String> listSignatures() {
    String packagePrefixRegex =
        "(" + String.join("|", API_PACKAGES) + "|java[.a-z]*|org.assertj[.a-z]*)\\.";
    return API_TYPES.stream()
        .flatMap(type ->
            Stream.concat(
                Stream.of(type.getName().substring("dev.pacemark.".length())),
                listPublicMembers(type)
                    .map(member -> type.getSimpleName() + "." + formatSignature(member))))
        .map(line -> line.replaceAll(packagePrefixRegex, ""));
  }

  private static Stream<Member> listPublicMembers(Class<?> type) {
    return Stream.<Member[]>of(
            type.getDeclaredConstructors(), type.getDeclaredFields(), type.getDeclaredMethods())
        .flatMap(Stream::of)
        .filter(member -> Modifier.isPublic(member.getModifiers()) && !member.isSynthetic())
        .filter(member -> !((AnnotatedElement) member).isAnnotationPresent(API.class))
        .filter(member -> !member.getName().matches("equals|hashCode|toString"));
  }

  private static String formatSignature(Member member) {
    if (member instanceof Field field) {
      return field.getName() + ": " + field.getGenericType().getTypeName();
    }
    Executable executable = (Executable) member;
    return executable.getName()
        + Stream.of(executable.getGenericParameterTypes())
            .map(Type::getTypeName)
            .collect(joining(", ", "(", ")"))
        + (executable instanceof Method method
            ? ": " + method.getGenericReturnType().getTypeName()
            : "");
  }
}
