<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>lookups</artifactId>
  <version>1</version>

  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.release>11</maven.compiler.release>
    <kotlin.compiler.daemon>false</kotlin.compiler.daemon>
    <mainClass>lookups.MainKt</mainClass>
    <mainArgs/>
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
        <extensions>true</extensions>
        <configuration><jvmTarget>11</jvmTarget></configuration>
      </plugin>
      <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.16.0</version></plugin>
      <plugin><artifactId>maven-resources-plugin</artifactId><version>3.3.1</version></plugin>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.6.4</version>
        <configuration><mainClass>${mainClass}</mainClass><commandlineArgs>${mainArgs}</commandlineArgs></configuration>
      </plugin>
    </plugins>
  </build>
</project>
