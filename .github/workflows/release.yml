name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Ubuntu on offer, since a program needs a glibc as new as that of the machine that built it.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: rustup default 1.95 && rustup component add rust-docs && make dist
      - name: Run a script and write a document from the archive
        run: |
          PREFIX="$RUNNER_TEMP/prefix" SKILLCELL_RELEASE="file://$PWD/target/dist" \
            SKILLCELL_VERSION="$(target/release/skillcell --version | cut -d ' ' -f 2)" sh packaging/install.sh
          sh packaging/try.sh "$RUNNER_TEMP/prefix/bin/skillcell"
      - name: Do the same from the wheel
        run: |
          python3 -m venv "$RUNNER_TEMP/venv" && "$RUNNER_TEMP/venv/bin/pip" install target/dist/*.whl
          sh packaging/try.sh "$RUNNER_TEMP/venv/bin/skillcell"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.whl
            target/dist/*.sha256

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          # The install script finds the archive by the tag, so the tag must be `v` and the program's version.
          ls "dist/skillcell-${GITHUB_REF_NAME#v}-x86_64-unknown-linux-gnu.tar.gz"
          release="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
          sed -e "s|{SKILLCELL_RELEASE:-}|{SKILLCELL_RELEASE:-$release}|" \
            -e "s|{SKILLCELL_VERSION:-}|{SKILLCELL_VERSION:-${GITHUB_REF_NAME#v}}|" packaging/install.sh > dist/install.sh
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." dist/*
