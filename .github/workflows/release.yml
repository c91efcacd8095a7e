name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  release:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - name: Check that the tag is the version
        run: test "$GITHUB_REF_NAME" = "v$(make --silent version)"
      - run: make dist
      - name: Publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        # A release has no folders, so the Maven repository goes as an archive.
        run: |
          tar -czf dist/maven.tar.gz -C dist maven
          (cd dist && sha256sum maven.tar.gz >>SHA256SUMS)
          find dist -maxdepth 1 -type f -exec gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md {} +
