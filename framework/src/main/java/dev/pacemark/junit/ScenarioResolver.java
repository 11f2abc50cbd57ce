package dev.pacemark.junit;

import dev.pacemark.execution.discovery.ScenarioParseResult;
import dev.pacemark.execution.discovery.ScenarioParser;
import dev.pacemark.execution.discovery.TestSpec;
import java.lang.reflect.Method;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.junit.platform.commons.support.ReflectionSupport;
import org.junit.platform.engine.TestDescriptor;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.UniqueId;
import org.junit.platform.engine.discovery.ClassSelector;
import org.junit.platform.engine.discovery.FileSelector;
import org.junit.platform.engine.discovery.MethodSelector;
import org.junit.platform.engine.discovery.UniqueIdSelector;
import org.junit.platform.engine.support.descriptor.AbstractTestDescriptor;
import org.junit.platform.engine.support.descriptor.ClassSource;
import org.junit.platform.engine.support.descriptor.FileSource;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.engine.support.discovery.SelectorResolver;

/**
 * Resolves selectors to classes and scenarios, and records the requested cases. Cases are added
 * later, so that they keep table order regardless of selector order.
 */
final class ScenarioResolver implements SelectorResolver {
  static final String CASE_SEGMENT = "case";

  private static final String CLASS_SEGMENT = "class";
  private static final String METHOD_SEGMENT = "scenario";
  private static final String FILE_SEGMENT = "file";
  private static final Pattern TABLE_FILE_PATTERN = Pattern.compile("(?i).*\\.(csv|tsv|jsonl)");

  /** A scenario class. Surefire only runs tests below a descriptor with a class source. */
  private static final class ClassDescriptor extends AbstractTestDescriptor {
    final Class<?> scenarioClass;
    final Map<Method, ScenarioParseResult> scenarios;

    ClassDescriptor(UniqueId id, Class<?> type, Map<Method, ScenarioParseResult> scenarios) {
      super(id, type.getSimpleName(), ClassSource.from(type));
      this.scenarioClass = type;
      this.scenarios = scenarios;
    }

    @Override
    public Type getType() {
      return Type.CONTAINER;
    }

    @Override
    public String getLegacyReportingName() {
      return scenarioClass.getName();
    }
  }

  private final RootDescriptor root;
  private final Predicate<String> classNameFilter;
  private final ScenarioParser parser;

  ScenarioResolver(RootDescriptor root, ScenarioParser parser, Predicate<String> classNameFilter) {
    this.root = root;
    this.classNameFilter = classNameFilter;
    this.parser = parser;
  }

  @Override
  public Resolution resolve(ClassSelector selector, Context context) {
    Class<?> type = selector.getJavaClass();
    return classNameFilter.test(type.getName())
        ? matchWithAllCases(resolveClass(type))
        : Resolution.unresolved();
  }

  @Override
  public Resolution resolve(MethodSelector selector, Context context) {
    // Match by name only, since selectors rarely include parameter types.
    return matchWithAllCases(
        resolveClass(selector.getJavaClass())
            .flatMap(parent -> resolveMethod(parent, selector.getMethodName())));
  }

  @Override
  public Resolution resolve(FileSelector selector, Context context) {
    // Other engines also accept files, so check the extension.
    return TABLE_FILE_PATTERN.matcher(selector.getRawPath()).matches()
        ? matchWithAllCases(Optional.of(resolveFile(selector.getRawPath())))
        : Resolution.unresolved();
  }

  @Override
  public Resolution resolve(UniqueIdSelector selector, Context context) {
    UniqueId.Segment segment = selector.getUniqueId().getLastSegment();
    if (!segment.getType().equals(CASE_SEGMENT)) {
      return matchWithAllCases(resolveId(selector.getUniqueId()));
    }
    return resolveId(selector.getUniqueId().removeLastSegment())
        .filter(parent ->
            parent instanceof ScenarioDescriptor scenario
                ? scenario.requestCase(segment.getValue())
                : parent instanceof LeafDescriptor leaf && leaf.getTest().isInvalid())
        .map(parent -> Resolution.match(Match.partial(parent)))
        .orElse(Resolution.unresolved());
  }

  private Optional<? extends TestDescriptor> resolveId(UniqueId id) {
    UniqueId.Segment segment = id.getLastSegment();
    return switch (segment.getType()) {
      case CLASS_SEGMENT ->
          ReflectionSupport.tryToLoadClass(segment.getValue())
              .toOptional()
              .flatMap(this::resolveClass);
      case METHOD_SEGMENT ->
          resolveId(id.removeLastSegment())
              .flatMap(parent ->
                  parent instanceof ClassDescriptor classDescriptor
                      ? resolveMethod(classDescriptor, segment.getValue())
                      : Optional.empty());
      case FILE_SEGMENT -> Optional.of(resolveFile(segment.getValue()));
      default -> Optional.empty();
    };
  }

  private Resolution matchWithAllCases(Optional<? extends TestDescriptor> descriptor) {
    descriptor.ifPresent(this::requestAllCases);
    return descriptor.map(Match::exact).map(Resolution::match).orElse(Resolution.unresolved());
  }

  private void requestAllCases(TestDescriptor node) {
    if (node instanceof ScenarioDescriptor scenario) {
      scenario.requestAllCases();
    } else if (node instanceof ClassDescriptor parent) {
      for (Method method : parent.scenarios.keySet()) {
        resolveMethod(parent, method.getName()).ifPresent(this::requestAllCases);
      }
    }
  }

  private Optional<ClassDescriptor> resolveClass(Class<?> type) {
    if (!ScenarioParser.isScenarioClass(type)) {
      return Optional.empty();
    }
    UniqueId id = root.getUniqueId().append(CLASS_SEGMENT, type.getName());
    TestDescriptor child =
        getOrAddChild(root, id, () -> new ClassDescriptor(id, type, parser.parseClass(type)));
    return Optional.of((ClassDescriptor) child);
  }

  private Optional<TestDescriptor> resolveMethod(ClassDescriptor parent, String name) {
    UniqueId id = parent.getUniqueId().append(METHOD_SEGMENT, name);
    for (var entry : parent.scenarios.entrySet()) {
      if (entry.getKey().getName().equals(name)) {
        TestSource source = MethodSource.from(parent.scenarioClass, entry.getKey());
        return Optional.of(
            getOrAddChild(parent, id, () -> createDescriptor(id, source, entry.getValue())));
      }
    }
    return Optional.empty();
  }

  private TestDescriptor resolveFile(String path) {
    Path file = Path.of(path);
    UniqueId id = root.getUniqueId().append(FILE_SEGMENT, path);
    TestSource source = FileSource.from(file.toFile());
    return getOrAddChild(root, id, () -> createDescriptor(id, source, parser.parseFile(file)));
  }

  private static TestDescriptor createDescriptor(
      UniqueId id, TestSource source, ScenarioParseResult parseResult) {
    return parseResult.getCases().isEmpty()
        ? new LeafDescriptor(id, source, new TestSpec(parseResult, Optional.empty()))
        : new ScenarioDescriptor(id, source, parseResult);
  }

  private static TestDescriptor getOrAddChild(
      TestDescriptor parent, UniqueId id, Supplier<TestDescriptor> factory) {
    for (TestDescriptor child : parent.getChildren()) {
      if (child.getUniqueId().equals(id)) {
        return child;
      }
    }
    TestDescriptor newChild = factory.get();
    parent.addChild(newChild);
    return newChild;
  }
}
