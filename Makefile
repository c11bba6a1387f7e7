# Each target installs what it lacks, given Rust and Node.js 20 or later.

PORT ?= 8080
WASM := www/pkg/gridsched_bg.wasm
MODULES := node_modules/.package-lock.json
RUST := Cargo.toml Cargo.lock $(shell find kernel/src sim/src sim/presets wasm) \
	kernel/Cargo.toml sim/Cargo.toml
PYTHON := target/python/bin/python
RUFF := target/ruff/bin/ruff
# The Python package with all its extras, and the tools that build and check it.
PACKAGE_ENV := target/package-env
WHEELS := target/wheels
# As in tests/install, whose build folder it shares: nothing tested this way is slow.
UNOPTIMISED := CARGO_TARGET_DIR=$(CURDIR)/target/install CARGO_PROFILE_DEV_DEBUG=false CARGO_PROFILE_DEV_OPT_LEVEL=0
SIMGRID := target/simgrid_master_worker
BARE_LOOP := target/bare_loop
SIMGRID_ORACLE := target/simgrid_oracle
# Ignored tests that need a tool, by name. All other ignored tests need third-party data.
FIRMWARE_TESTS := bare_metal
SLURM_TESTS := a_slurm_job_array
TOOL_TESTS := $(FIRMWARE_TESTS) $(SLURM_TESTS)

.PHONY: serve site package release chromium firefox
.PHONY: test test-rust test-programs test-wheel test-web test-firmware test-python test-python-versions
.PHONY: test-data test-slurm test-install test-simgrid
.PHONY: lint lint-rust lint-web lint-python
.PHONY: bench bench-chunks bench-growth bench-rust bench-simgrid bench-saga bench-cpsat bench-scipy bench-logs bench-advice bench-remedies bench-web bench-python

serve: site
	node scripts/serve.js www/dist $(PORT)

site: $(WASM) $(MODULES)
	scripts/need xz xz-utils
	node scripts/build-site.js

package: $(WASM)

release:
	cargo build --locked --release

# Builds run two at a time, since much of each waits for a download or uses one core. Tests run alone.
test:
	$(MAKE) --jobs=2 site test-programs test-wheel chromium firefox
	$(MAKE) --old-file=site --old-file=test-wheel test-rust test-web test-firmware test-python

test-rust: test-programs
	scripts/need valgrind valgrind
	scripts/need parallel parallel
	cargo test --locked --workspace

test-programs:
	cargo test --locked --workspace --no-run

# The page's results are compared with those of the native program.
test-web: test-programs site chromium firefox
	node --test --test-concurrency=1 tests/browser/*.test.js

test-firmware: test-programs
	cargo test --locked --workspace --test embedding -- --ignored $(FIRMWARE_TESTS)

# $(call install-wheel,PROFILE,VARIABLES) builds the package, and puts it in its environment.
define install-wheel
	rm -rf $(WHEELS)
	$(2) $(PACKAGE_ENV)/bin/maturin build --quiet --manifest-path python/Cargo.toml --profile $(1) \
		--interpreter $(PACKAGE_ENV)/bin/python --out $(WHEELS)
	$(PACKAGE_ENV)/bin/pip install --quiet --force-reinstall --no-deps $(WHEELS)/*.whl
endef

test-wheel: $(PACKAGE_ENV)/ready
	$(call install-wheel,dev,$(UNOPTIMISED))

test-python: test-wheel
	$(PACKAGE_ENV)/bin/pytest --quiet -p no:cacheprovider tests/python
	$(UNOPTIMISED) tests/python/install $(WHEELS)/*.whl

# It uses the wheel that test-python has built, which serves every version.
test-python-versions: $(PACKAGE_ENV)/ready
	tests/python/versions $(WHEELS)/*.whl $(PACKAGE_ENV)/bin/python

test-data: test-programs site chromium
	@test -d "$$GRIDSCHED_DATA" || { echo "set GRIDSCHED_DATA; see docs/development.md" >&2; false; }
	cargo test --locked --workspace --tests -- --ignored $(addprefix --skip ,$(TOOL_TESTS))
	node --test --test-concurrency=1 $$(grep -l needsData tests/browser/*.test.js)

test-slurm: test-programs
	cargo test --locked --workspace --test command -- --ignored $(SLURM_TESTS)

test-install:
	tests/install

test-simgrid: $(SIMGRID_ORACLE)
	python3 tests/simgrid/record.py $(SIMGRID_ORACLE) --each 100 --pairs 60 > target/simgrid_answers.jsonl
	SIMGRID_ANSWERS=$(CURDIR)/target/simgrid_answers.jsonl cargo test --locked --workspace --lib answers_of_simgrid

lint: lint-rust lint-web lint-python

lint-rust:
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	scripts/with-arm-toolchain cargo fmt --check
	scripts/with-arm-toolchain cargo clippy --locked --release -- -D warnings

lint-web: $(WASM) $(MODULES)
	npx prettier --check www scripts tests/browser wasm eslint.config.js
	npx eslint --max-warnings 0 .
	npx tsc --project www
	npx tsc --project scripts

lint-python: $(RUFF) $(PACKAGE_ENV)/ready
	$(RUFF) check
	$(RUFF) format --check
	cd python && ../$(PACKAGE_ENV)/bin/mypy

bench: bench-chunks bench-growth bench-simgrid bench-saga bench-scipy bench-logs bench-advice bench-web bench-python bench-rust

bench-rust:
	cargo bench --locked --workspace

bench-chunks: release
	python3 tests/benches/chunk_cases.py target/release/gridsched
	python3 tests/benches/pool_cases.py target/release/gridsched messages
	python3 tests/benches/pool_cases.py target/release/gridsched clock

bench-simgrid: release $(SIMGRID) $(BARE_LOOP)
	scripts/need /usr/bin/time time
	python3 tests/benches/simulator.py target/release/gridsched $(SIMGRID) $(BARE_LOOP)

bench-saga: release $(PYTHON)
	$(PYTHON) tests/benches/plan_speed.py
	$(PYTHON) tests/benches/plan_quality.py

# It needs recorded runs in WfFormat, such as those of WfInstances.
bench-cpsat: release $(PYTHON)
	$(if $(GRIDSCHED_DATA),$(PYTHON) tests/benches/plan_cpsat.py target/release/gridsched "$(GRIDSCHED_DATA)/runs",@echo "skipped: set GRIDSCHED_DATA")

bench-growth: release
	scripts/need /usr/bin/time time
	python3 tests/benches/growth.py target/release/gridsched
	python3 tests/benches/batch_queue.py target/release/gridsched

bench-scipy: $(PYTHON)
	$(PYTHON) tests/benches/least_m_scipy.py

bench-logs: release
	python3 tests/benches/logs.py target/release/gridsched speed
	$(if $(GRIDSCHED_DATA),python3 tests/benches/logs.py target/release/gridsched runs,@echo "skipped: set GRIDSCHED_DATA")

bench-advice: release
	for script in score shapes speed; do python3 tests/benches/advice/$$script.py target/release/gridsched || exit; done

# Slurm needs root, so `make bench` leaves this out.
bench-remedies: release $(PACKAGE_ENV)/ready
	scripts/need parallel parallel
	$(call install-wheel,release)
	PATH="$(CURDIR)/$(PACKAGE_ENV)/bin:$$PATH" scripts/with-slurm --accounting \
		python3 tests/benches/remedies.py target/release/gridsched parallel pytest snakemake slurm

bench-web: release site chromium
	node tests/browser/bench.js

bench-python: $(PACKAGE_ENV)/ready
	$(call install-wheel,release)
	$(PACKAGE_ENV)/bin/python tests/benches/map_rivals.py
	$(PACKAGE_ENV)/bin/python tests/benches/snakemake_rivals.py "$$GRIDSCHED_DATA"/workflows/*-001.json

chromium:
	scripts/need "$${CHROMIUM:-chromium} chromium-browser google-chrome" chromium fonts-liberation

firefox:
	scripts/need "$${FIREFOX:-firefox-esr} firefox" firefox-esr

$(SIMGRID): tests/benches/simgrid_master_worker.cpp
$(SIMGRID_ORACLE): tests/simgrid/oracle.cpp
$(SIMGRID) $(SIMGRID_ORACLE):
	scripts/need /usr/include/simgrid libsimgrid-dev g++
	mkdir -p $(@D)
	$(CXX) -O2 -std=c++17 -Wno-deprecated-declarations $< -o $@ -lsimgrid

$(BARE_LOOP): tests/benches/bare_loop.rs
	rustc --edition 2024 -C opt-level=3 $< -o $@

# SAGA 2.1 needs Python 3.12, and is many times faster than earlier versions.
$(PYTHON):
	if python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))'; then python3 -m venv target/python; \
	else micromamba create --yes --quiet --prefix "$(CURDIR)/target/python" --override-channels \
		-c conda-forge python=3.12 pip; fi
	$@ -m pip install --quiet scipy ortools 'anrg-saga>=2.1' || { rm -r target/python; false; }

$(RUFF):
	python3 -c 'import ensurepip' || scripts/need python3-venv python3-venv
	python3 -m venv target/ruff
	target/ruff/bin/pip install --quiet 'ruff==0.17.*'

$(PACKAGE_ENV)/ready: tests/python/requirements.txt
	python3 -c 'import ensurepip' || scripts/need python3-venv python3-venv
	python3 -m venv $(PACKAGE_ENV)
	$(PACKAGE_ENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(MODULES): package.json package-lock.json
	npm ci --no-audit --no-fund

$(WASM): $(RUST)
	scripts/with-wasm-toolchain wasm-pack build wasm --profile wasm --target web \
		--out-dir ../www/pkg --out-name gridsched -- --locked
	cp LICENSE-APACHE LICENSE-MIT wasm/node.js www/pkg
	cd www/pkg && npm pkg set 'files[]=node.js' 'files[]=LICENSE-*' 'sideEffects[]=./node.js' \
		'exports[.].types=./gridsched.d.ts' 'exports[.].node=./node.js' \
		'exports[.].default=./gridsched.js' 'exports[./gridsched_bg.wasm]=./gridsched_bg.wasm'
	touch $@
