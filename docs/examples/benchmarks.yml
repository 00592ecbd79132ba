# Gates pull requests on the results in benchmarks/, and publishes them from main.
# Set the repository variables SERVESCOPE_ARCHIVE (the address of a release archive), BASELINE and
# CANDIDATE (two values of the version column), and let Pages deploy from GitHub Actions.
name: Benchmarks

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4

      - name: Install servescope
        env:
          ARCHIVE: ${{ vars.SERVESCOPE_ARCHIVE }}
        shell: bash
        run: |
          curl --fail --location "$ARCHIVE" | tar -xz --strip-components 1 -C "$RUNNER_TEMP"
          echo "$RUNNER_TEMP" >> "$GITHUB_PATH"

      - name: Fail on a regression
        if: github.event_name == 'pull_request'
        env:
          BASELINE: ${{ vars.BASELINE }}
          CANDIDATE: ${{ vars.CANDIDATE }}
        # Naming the shell turns on pipefail, without which tee would hide the exit status.
        shell: bash
        run: |
          servescope compare benchmarks --baseline "$BASELINE" --candidate "$CANDIDATE" \
            --fail-on-regression --markdown | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Build the site
        run: servescope site benchmarks --out site

      - uses: actions/upload-pages-artifact@v3
        with:
          path: site

  publish:
    if: github.event_name == 'push'
    needs: check
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    concurrency: pages
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
