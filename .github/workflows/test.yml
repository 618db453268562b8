name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # As root on Debian, since the tests of cron, bubblewrap and exFAT make namespaces and mounts.
    container:
      image: rust:1-bookworm
      options: --privileged --init
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # One test upgrades from the released commit.
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2 # scripts/test installs the ntfy server with it.
        with:
          init-shell: none
      - name: Lint and test
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          .ci/run

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # One test upgrades from the released commit.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - name: Install PostgreSQL
        run: |
          brew install postgresql@17
          echo "$(brew --prefix postgresql@17)/bin" >>"$GITHUB_PATH"
      # With CI set, a test whose tool only Linux has would fail, and not be skipped.
      - name: Test what is particular to macOS
        run: env -u CI scripts/test -q tests/host/test_macos.py tests/landing/test_case_insensitive_disk.py tests/loop/test_machine.py
      - name: Lint and test
        if: ${{ !cancelled() }}
        run: env -u CI scripts/test
