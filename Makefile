# `make demo` and `make test` each do all the set-up that they need, given rustup.

CARGO_TARGET_DIR ?= $(CURDIR)/target
export CARGO_TARGET_DIR := $(abspath $(CARGO_TARGET_DIR))
export SKILLCELL_GUEST_TARGET := $(CARGO_TARGET_DIR)/guests

WASM := wasm32-wasip2
GUESTS := --manifest-path skills-src/Cargo.toml
FOR_WASM := --workspace --locked --target $(WASM) --target-dir "$(SKILLCELL_GUEST_TARGET)"
SAMPLES := word-count hostile/key-thief hostile/probe

.PHONY: demo test lint build samples toolchain

demo: build samples
	@SKILLCELL="$(CARGO_TARGET_DIR)/debug/skillcell" sh samples/demo.sh

test: toolchain
	cargo test --workspace --locked

lint: toolchain
	rustup component add rustfmt clippy
	cargo fmt --all --check
	cargo fmt $(GUESTS) --all --check
	cargo clippy --workspace --all-targets --locked -- --deny warnings
	cargo clippy $(GUESTS) $(FOR_WASM) --all-targets -- --deny warnings

# With the tests' features too, so that the demo and the tests share one build.
build: toolchain
	cargo build --workspace --all-targets --locked

samples: toolchain
	cargo build $(GUESTS) $(FOR_WASM) --release
	@for sample in $(SAMPLES); do \
		cp "$(SKILLCELL_GUEST_TARGET)/$(WASM)/release/$$(basename $$sample | tr - _).wasm" samples/$$sample/skill.wasm || exit; \
	done

toolchain:
	@rustup target list --installed | grep -qx $(WASM) || rustup target add $(WASM)
