# Builds the archive and the wheel for x86-64 and Arm, and attaches them to a draft release.
#
# NOT YET RUN. actionlint checks this file, and its scripts have been run on x86-64 only.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Install Rust
        run: rustup default 1.96.0
      - name: Build the packages, and try them outside the checkout
        run: scripts/check-install wheel archive
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: ls "target/package/servescope-${GITHUB_REF_NAME#v}-py3-"*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: target/package/
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum servescope-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes servescope-* SHA256SUMS
