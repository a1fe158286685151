name: ci

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  dev:
    name: ./dev ${{ matrix.command }}
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 45
    env:
      RINGSIDE_WARNINGS_AS_ERRORS: "ON"
    strategy:
      fail-fast: false
      matrix:
        command:
          - run replay fixtures
          - test --all --bare
          - build
          - explore
          - stress tsan
          - stress hunt
          - stress asan
          - browser
          - manual
          - package
          - fuzz fixtures/fuzz/*/*.base64
          - lint
          - mutants --changed
    steps:
      # With git installed the checkout has its history, from which `mutants --changed` finds the changed files.
      - run: apt-get update -qq && apt-get install -y -qq --no-install-recommends git ca-certificates
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
      - run: git config --global --add safe.directory "$PWD"
      - run: ./dev ${{ matrix.command }}
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failures-${{ strategy.job-index }}
          path: |
            failures
            build/*/failures
          if-no-files-found: ignore
