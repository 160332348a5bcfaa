name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install 1.95 --component clippy,rustfmt && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: bash .ci/run

  # A job of its own, so that nothing else runs beside its timings.
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - run: rustup toolchain install 1.95 && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - name: Judge against the base
        env:
          BASE: ${{ github.event.pull_request.base.sha || github.event.before }}
        run: |
          # After a first or a forced push, the earlier commit is not here.
          git cat-file -e "$BASE^{commit}" || BASE=HEAD^
          cargo xtask regress --base "$BASE" --out results/regress
      - name: Show the report
        if: ${{ !cancelled() && hashFiles('results/regress/regression.md') != '' }}
        run: cat results/regress/regression.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the page
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: regression
          path: results/regress
