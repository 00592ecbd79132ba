# Measures a campaign every night on your own GPU runner, and opens an issue when something got worse.
# The runner needs servescope and gh on its path. Set the repository variable RESULTS to a folder
# that outlasts the job, and keep campaign.toml and servescope.toml in the repository's root.
name: Nightly benchmarks

on:
  schedule:
    - cron: "0 2 * * *"
  workflow_dispatch:

permissions:
  contents: read
  issues: write

concurrency: nightly-benchmarks

defaults:
  run:
    # Naming the shell turns on pipefail, without which tee would hide an exit status.
    shell: bash

jobs:
  measure:
    runs-on: self-hosted
    env:
      RESULTS: ${{ vars.RESULTS }}
    steps:
      - uses: actions/checkout@v4

      - name: Measure
        run: servescope run campaign.toml --out "$RESULTS/nightly.arrow" --again

      - name: Look for changes
        id: history
        # A night in which one deployment failed still has news of the others.
        if: ${{ !cancelled() }}
        run: |
          servescope history "$RESULTS" --config servescope.toml --fail-on-regression --markdown \
            | tee history.md "$GITHUB_STEP_SUMMARY"

      - name: Raise the alert
        if: ${{ failure() && steps.history.outcome == 'failure' }}
        env:
          GH_TOKEN: ${{ github.token }}
          TITLE: Nightly benchmarks got worse
        run: |
          echo "The log is at $GITHUB_SERVER_URL/$GITHUB_REPOSITORY/actions/runs/$GITHUB_RUN_ID." >> history.md
          open=$(gh issue list --search "in:title \"$TITLE\"" --json number --jq '.[0].number // empty')
          if [ -n "$open" ]; then
            gh issue comment "$open" --body-file history.md
          else
            gh issue create --title "$TITLE" --body-file history.md
          fi
