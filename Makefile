export PATH := $(CURDIR)/.venv/bin:$(PATH)

NATIVE := $(shell find native -name target -prune -o \( -name '*.rs' -o -name '*.c' -o -name Cargo.toml \) -print)
GRC_BLOCKS := .venv/share/gnuradio/grc/blocks
CARGO := --manifest-path native/Cargo.toml

# Recipes say `env cargo` because make 4.3 and older look commands up on the original PATH.
.PHONY: demo test manual lint companion setup clean

demo: setup
	@.venv/bin/v2v run demo

test: setup
	tools/run-tests

manual: setup
	.venv/bin/pytest -p no:cacheprovider -m "manual and not live" tests/docs

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports
	env cargo fmt $(CARGO) --all --check
	env cargo clippy $(CARGO) --workspace --all-targets -- -D warnings

companion: setup
	env GRC_BLOCKS_PATH=$(CURDIR)/flowgraphs/blocks gnuradio-companion flowgraphs/loopback.grc

setup: .venv/.installed

.venv/.created: environment.yml
	@tools/make-env
	@touch $@

.venv/.installed: .venv/.created pyproject.toml requirements.txt tools/build_backend.py $(NATIVE)
	@echo "Building v2v, its PHY and liboqs (a few minutes the first time)."
	@.venv/bin/python -m pip install --quiet --root-user-action=ignore --requirement requirements.txt
	@.venv/bin/python -m compileall -q v2v
	@if [ -d $(GRC_BLOCKS) ]; then ln -sfr flowgraphs/blocks/*.block.yml $(GRC_BLOCKS); fi
	@touch $@

clean:
	rm -rf .venv native/target v2v/_native.*.so v2v/_native/liboqs.so
