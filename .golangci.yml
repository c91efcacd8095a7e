version: "2"
run:
  timeout: 30m
linters:
  default: standard
  enable: [copyloopvar, errorlint, misspell, nolintlint, unconvert]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules, ^sdk/]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
