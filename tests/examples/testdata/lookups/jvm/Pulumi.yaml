name: lookups
runtime: java
