name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian's Chromium is a plain package. Bubblewrap needs the namespaces that a container is otherwise denied.
    container:
      image: rust:1.95-bookworm
      options: --privileged
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: apt-get update && apt-get install --yes python3-pip python3-venv
      - run: git config --global --add safe.directory "$PWD" && .ci/run

  # This job has never run. Most tests need Linux, so it has the demo and the tests of names that ignore their case.
  macos:
    runs-on: macos-15
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup default 1.95 && make demo
      - run: SKILLCELL_GUEST_TARGET="$PWD/target/guests" cargo test --workspace --locked --test end_to_end -- --ignored letter_case
