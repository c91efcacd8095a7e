<?xml version="1.0" encoding="UTF-8"?>
<!-- The test generates the packages into sdks/. One build keeps the compilers warm for all of them. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId>
  <artifactId>all</artifactId>
  <version>1</version>
  <packaging>pom</packaging>

  <modules>
    <module>sdks/odd-things/java</module>
    <module>sdks/odd-things/kotlin</module>
    <module>sdks/gadgets/java</module>
    <module>sdks/gadgets/kotlin</module>
    <module>program</module>
  </modules>
</project>
