# `make demo` and `make test` each do all the set-up that they need, given rustup. The tests' set-up is in tests/setup.

CARGO_TARGET_DIR ?= $(CURDIR)/target
export CARGO_TARGET_DIR := $(abspath $(CARGO_TARGET_DIR))
export SKILLCELL_GUEST_TARGET := $(CARGO_TARGET_DIR)/guests
# The programs that the set-up has fetched, since the system lacked them.
export PATH := $(CARGO_TARGET_DIR)/programs/bin:$(PATH)

WASM := wasm32-wasip2
GUESTS := --manifest-path skills-src/Cargo.toml
# These keep the builder's folders out of what is shipped. host/cli/build/guests.rs gives the components the same list.
CARGO_HOME ?= $(HOME)/.cargo
REMAPPED := $(subst ','\'',["--remap-path-prefix=$(HOME)=~", "--remap-path-prefix=$(CARGO_HOME)=/cargo", "--remap-path-prefix=$(CURDIR)=/skillcell"])
FOR_WASM := --locked --target $(WASM) --target-dir "$(SKILLCELL_GUEST_TARGET)" --config 'target.$(WASM).rustflags = $(REMAPPED)'
FOR_RELEASE := --locked --package skillcell --config 'build.rustflags = $(REMAPPED)'
release bench bench-hub: export HOST_CFLAGS := $(if $(word 2,$(CARGO_HOME)),,-ffile-prefix-map=$(CARGO_HOME)=/cargo)
# The build script builds the components, and shows their progress on this descriptor.
SHOWING_PROGRESS := SKILLCELL_PROGRESS_FD=9 9>&2
TEST_TMP := $(CARGO_TARGET_DIR)/tmp
LINTER := PYTHONPATH="$(CARGO_TARGET_DIR)/linters" python3 -m
SAMPLES := echo word-count hostile/key-thief hostile/probe

RELEASE := $(CARGO_TARGET_DIR)/release/skillcell
# The program as `make dist` lays it out, beside its machine code.
RELEASED = $(CARGO_TARGET_DIR)/dist/$$("$(RELEASE)" --version | tr ' ' -)-$(HOST)/bin/skillcell
BENCH := $(CARGO_TARGET_DIR)/bench
HOST = $(shell rustc --print host-tuple)
COVERAGE := inline-8bit-counters pc-table trace-compares level=4
FUZZ_SECONDS ?= 600
PARSERS ?= frontmatter rules archives scanner connectors shell awk bc sed jq patch regex dates answers labels

.PHONY: bench bench-hub bench-peers clients confined dist fuzz fuzz-commands hub-demo jobs release demo test lint lint-scripts set-up-test set-up-lint set-up-hub build samples toolchain

demo: build samples
	@SKILLCELL="$(CARGO_TARGET_DIR)/debug/skillcell" sh samples/demo.sh

# With HUB_DEMO_FLAGS=--exit, it stops by itself.
hub-demo: set-up-hub build
	@python3 -B -u samples/hub/demo.py "$(CARGO_TARGET_DIR)/debug/skillcell" $(HUB_DEMO_FLAGS)

# The build is no prerequisite, so that even `make -j` starts it only once the set-up has succeeded.
test: set-up-test
	$(MAKE) build
	SKILLCELL_HOME="$(TEST_TMP)/home" SKILLCELL_CACHE="$(TEST_TMP)/compiled" SKILLCELL_RUNTIMES="$(TEST_TMP)/runtimes" \
		"$(CARGO_TARGET_DIR)/debug/skillcell" doctor --fix
	cargo test --workspace --locked

set-up-test set-up-lint set-up-hub: set-up-%:
	@python3 -c 'import pip, sys; assert sys.version_info >= (3, 10)' 2>/dev/null || \
		{ echo 'error: `make $*` needs Python 3.10 or later with pip, as python3, to fetch the rest' >&2; exit 1; }
	python3 -B tests/setup/main.py $* "$(CARGO_TARGET_DIR)"

lint: lint-scripts
	cargo fmt --all --check
	cargo fmt $(GUESTS) --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	rustfmt --edition 2024 --check host/author/templates/rust/src/lib.rs
	$(SHOWING_PROGRESS) cargo clippy --workspace --all-targets --locked -- --deny warnings
	cargo clippy $(GUESTS) $(FOR_WASM) --workspace --all-targets -- --deny warnings
	cargo clippy --manifest-path fuzz/Cargo.toml --locked -- --deny warnings
	for workspace in . skills-src; do cargo deny --manifest-path $$workspace/Cargo.toml --locked check --config deny.toml licenses sources || exit; done

lint-scripts: set-up-lint
	$(LINTER) ruff check
	$(LINTER) ruff format --check
	$(LINTER) mypy
	$(LINTER) mypy tests/clients
	npm run --silent lint

# `--workspace` gives the dependencies the features that they have in the tests, so that both share one build.
build: toolchain
	$(SHOWING_PROGRESS) cargo build --workspace --bin skillcell --locked

samples: toolchain
	cargo build $(GUESTS) $(FOR_WASM) --release
	@for sample in $(SAMPLES); do \
		cp "$(SKILLCELL_GUEST_TARGET)/$(WASM)/release/$$(basename $$sample | tr - _).wasm" samples/$$sample/skill.wasm || exit; \
	done

toolchain:
	@rustup target list --installed | grep -qx $(WASM) || rustup target add $(WASM)

release: toolchain
	$(SHOWING_PROGRESS) cargo build --release $(FOR_RELEASE)

dist: release
	python3 packaging/dist.py "$(RELEASE)" "$(HOST)" "$(CARGO_TARGET_DIR)/dist"

# CORPUS is a folder of skills for the scanners' row. BENCH_FLAGS go to bench/run.py.
bench: samples dist
	cargo bench $(FOR_RELEASE) --bench call --no-run
	python3 bench/run.py --skillcell "$(RELEASE)" --released "$(RELEASED)" \
		--peers "$(BENCH)/peers" --work "$(BENCH)/work" $(if $(CORPUS),--corpus "$(CORPUS)") $(BENCH_FLAGS) \
		--in-process "$$(cargo bench $(FOR_RELEASE) --bench call --no-run --message-format json | sed -n 's/.*"executable":"\([^"]*call-[^"]*\)".*/\1/p')"

# REPOSITORIES is a folder that holds anthropics/skills and obra/superpowers. JOBS_FLAGS go to tests/jobs/run.py.
jobs: build
	$(if $(REPOSITORIES),,$(error set REPOSITORIES to a folder that holds anthropics/skills and obra/superpowers))
	python3 -B tests/jobs/run.py --skillcell "$(CARGO_TARGET_DIR)/debug/skillcell" --repositories "$(REPOSITORIES)" \
		--work "$(CARGO_TARGET_DIR)/jobs" $(JOBS_FLAGS)

# CLIENTS names some of claude-code, codex, gemini and opencode. Without it, all four are run.
clients: build set-up-test
	python3 -B tests/clients/run.py --skillcell "$(CARGO_TARGET_DIR)/debug/skillcell" --work "$(CARGO_TARGET_DIR)/clients" $(CLIENTS)

# CHECKS names some of the checks in tests/clients/confined_checks.py. Without it, all are run.
confined: build set-up-test
	python3 -B tests/clients/confined.py --skillcell "$(CARGO_TARGET_DIR)/debug/skillcell" --work "$(CARGO_TARGET_DIR)/confined" $(CHECKS)

# LOADS are pairs of a number of machines and of events a second.
bench-hub: set-up-hub toolchain
	python3 -B samples/hub/postgres.py cargo bench $(FOR_RELEASE) --bench hub -- $(LOADS)

bench-peers: toolchain
	python3 bench/peers.py "$(BENCH)/peers"

fuzz:
	RUSTFLAGS="-Cpasses=sancov-module $(COVERAGE:%=-Cllvm-args=-sanitizer-coverage-%)" \
		cargo build --manifest-path fuzz/Cargo.toml --locked --release --target $(HOST) --target-dir "$(CARGO_TARGET_DIR)/fuzz"
	fuzz/run "$(CARGO_TARGET_DIR)/fuzz/$(HOST)/release" "$(CARGO_TARGET_DIR)/fuzz/corpus" $(FUZZ_SECONDS) $(PARSERS)

fuzz-commands: dist
	python3 -B fuzz/command_lines.py "$(RELEASED)" "$(CARGO_TARGET_DIR)/fuzz/corpus" $(FUZZ_SECONDS)
