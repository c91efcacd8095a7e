name: mixed
runtime:
  name: java
  options:
    binary: target/program.jar
