name: Toolchain
description: Installs what the README lists. The runner has make, Maven, conda and a C compiler already.

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
        cache-dependency-path: "**/go.sum"
    - uses: actions/setup-node@v5
      with:
        node-version: "20"
    - uses: actions/setup-python@v6
      with:
        python-version: "3.11"
    - uses: actions/setup-java@v5
      with:
        distribution: temurin
        java-version: "17"
    - uses: actions/cache@v4
      with:
        path: ~/.cache/k8spolicy
        key: tools-${{ runner.os }}-${{ hashFiles('scripts/tools.sh', 'tools/*/go.mod') }}
