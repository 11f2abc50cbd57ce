package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.constantpool.FieldRefEntry;
import java.lang.classfile.constantpool.MemberRefEntry;
import java.lang.classfile.constantpool.PoolEntry;
import java.lang.constant.ConstantDescs;
import java.lang.invoke.MethodType;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Resolves a jar's references to JUnit members, including those that a passing run never uses. */
final class JunitLinkageVerifier {
  private JunitLinkageVerifier() {}

  static void assertLinksAgainstPlatform(Path jar, Path mavenRepository, String platformVersion)
      throws IOException {
    URL[] classPath = {
      resolvePlatformJar(mavenRepository, "engine", platformVersion),
      resolvePlatformJar(mavenRepository, "commons", platformVersion)
    };
    try (URLClassLoader loader =
        new URLClassLoader(classPath, ClassLoader.getPlatformClassLoader())) {
      assertThat(readJunitReferences(jar))
          .isNotEmpty()
          .allSatisfy(reference -> assertResolves(reference, loader));
    }
  }

  private static URL resolvePlatformJar(Path mavenRepository, String module, String version)
      throws IOException {
    String path = "org/junit/platform/junit-platform-%1$s/%2$s/junit-platform-%1$s-%2$s.jar";
    return mavenRepository.resolve(path.formatted(module, version)).toUri().toURL();
  }

  private static List<MemberRefEntry> readJunitReferences(Path jar) throws IOException {
    List<MemberRefEntry> references = new ArrayList<>();
    try (FileSystem zip = FileSystems.newFileSystem(jar);
        Stream<Path> files = Files.walk(zip.getPath("/"))) {
      for (Path file : files.filter(path -> path.toString().endsWith(".class")).toList()) {
        for (PoolEntry entry : ClassFile.of().parse(file).constantPool()) {
          if (entry instanceof MemberRefEntry member
              && member.owner().asInternalName().startsWith("org/junit/")) {
            references.add(member);
          }
        }
      }
    }
    return references;
  }

  private static void assertResolves(MemberRefEntry reference, ClassLoader loader)
      throws ReflectiveOperationException {
    Class<?> owner = loader.loadClass(reference.owner().asInternalName().replace('/', '.'));
    String name = reference.name().stringValue();
    if (reference instanceof FieldRefEntry) {
      assertThat(owner).hasPublicFields(name);
      return;
    }
    MethodType type = MethodType.fromMethodDescriptorString(reference.type().stringValue(), loader);
    if (name.equals(ConstantDescs.INIT_NAME)) {
      assertThat(owner.getDeclaredConstructor(type.parameterArray())).isNotNull();
    } else {
      assertThat(owner.getMethod(name, type.parameterArray()).getReturnType())
          .isEqualTo(type.returnType());
    }
  }
}
