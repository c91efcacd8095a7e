<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>mistakes</artifactId>
  <version>1</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>11</maven.compiler.release>
    <kotlin.compiler.daemon>false</kotlin.compiler.daemon>
  </properties>

  <dependencies>
    <dependency><groupId>com.pulumi</groupId><artifactId>k8spolicy</artifactId><version>${k8spolicy.version}</version></dependency>
    <dependency><groupId>com.pulumi</groupId><artifactId>k8spolicy-kotlin</artifactId><version>${k8spolicy.version}</version></dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.jetbrains.kotlin</groupId>
        <artifactId>kotlin-maven-plugin</artifactId>
        <version>2.4.21</version>
        <configuration><sourceDirs><dir>src/main/kotlin</dir></sourceDirs><jvmTarget>11</jvmTarget></configuration>
      </plugin>
      <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.16.0</version></plugin>
    </plugins>
  </build>
</project>
