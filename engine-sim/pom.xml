<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.pacemark</groupId>
    <artifactId>pacemark</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>pacemark-engine-sim</artifactId>
  <description>The simulator and its calibration.</description>

  <dependencies>
    <dependency>
      <groupId>dev.pacemark</groupId>
      <artifactId>pacemark-framework</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.pacemark</groupId>
      <artifactId>pacemark-framework</artifactId>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.hipparchus</groupId>
      <artifactId>hipparchus-core</artifactId>
    </dependency>
    <dependency>
      <groupId>org.hipparchus</groupId>
      <artifactId>hipparchus-stat</artifactId>
    </dependency>
    <dependency>
      <groupId>com.github.haifengl</groupId>
      <artifactId>smile-core</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-codec-http</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
