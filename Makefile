PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PIP_FLAGS = --quiet --disable-pip-version-check --no-compile
INSTALL = $(BIN)/pip install $(PIP_FLAGS) --constraint constraints.txt
PYTEST = $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder
QUICK = --numprocesses 2 --dist worksteal -m "not slow and not release"
LOWEST = build/lowest
OTHER_BROWSERS = firefox-esr webkit2gtk-driver xvfb
WINDOWS = build/windows
WINE_PACKAGES = wine wine64 gcc-mingw-w64-x86-64-win32
HAS_BROWSER = command -v "$${CHROMIUM:-chromium}" > /dev/null

# Little of the big libraries is ever imported, so they are compiled on first use, and that is kept.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run serve test suite release-test lowest windows-test quick lint docs reference bench browser other-browsers proxy system-tools kernels wasm

run: $(VENV)/has-train
	$(BIN)/euchre train quick

serve: $(VENV)/has-base
	$(BIN)/euchre serve

test:
	$(MAKE) --jobs 3 suite lint docs

suite: system-tools kernels browser
	$(PYTEST) -m "not release"

release-test: test other-browsers proxy $(VENV)/has-jax
	$(PYTEST) -m release
	$(MAKE) lowest
	$(MAKE) windows-test

# The quick tests, with each library at the lowest version that pyproject.toml allows.
lowest: $(LOWEST)/has-test
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/compiled $(LOWEST)/bin/pytest $(QUICK)

# The quick tests, and then a game, a training run, its resumption and the table, on Windows' Python under Wine.
windows-test: $(WINDOWS)/has-test
	tests/wine.sh python tests/compile_kernels.py
	tests/wine.sh python -m pytest $(QUICK)
	tests/wine.sh python -m pytest -m slow tests/project/test_windows.py

quick: lint
	$(BIN)/pytest $(QUICK)

lint: $(VENV)/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: $(VENV)/has-test
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

reference: $(VENV)/has-train
	$(BIN)/python docs/make_reference.py

kernels: $(VENV)/has-base
	$(BIN)/python tests/compile_kernels.py

# The built file is in git, so only a change to a kernel that it holds needs this, and LLVM's linker.
wasm: $(VENV)/has-base
	$(BIN)/python wasm/build.py

bench: $(VENV)/has-jax
	$(BIN)/python benchmarks/speed.py
	$(BIN)/python benchmarks/training_speed.py

browser: $(VENV)/has-test system-tools
	@$(HAS_BROWSER) || $(BIN)/playwright install chromium

other-browsers: $(VENV)/has-test system-tools
	$(INSTALL) --editable ".[browsers]"
	@{ command -v firefox-esr && command -v WebKitWebDriver && command -v Xvfb; } > /dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq $(OTHER_BROWSERS) > /dev/null; } \
		|| echo "To play in Firefox and WebKit too, install these Debian packages: $(OTHER_BROWSERS)"

proxy: other-browsers  # after them, since only one apt-get can run at a time
	@PATH="$$PATH:/usr/sbin" command -v nginx > /dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq nginx openssl > /dev/null; } \
		|| echo "To test the table behind a proxy too, install nginx and openssl"

system-tools:
	@{ $(HAS_BROWSER) && command -v strace > /dev/null; } || [ "$$(id -u)" != 0 ] \
		|| { apt-get update -qq && apt-get install -y -qq chromium strace > /dev/null; } || true
	@command -v npm > /dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq --no-install-recommends nodejs npm > /dev/null; } \
		|| echo "To test publishing, install these Debian packages: nodejs npm"

$(VENV)/has-base: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) --editable .
	@touch $@

# Torch goes first and pinned, so that nothing else chooses its build.
$(VENV)/has-train: $(VENV)/has-base
	$(INSTALL) torch==2.13.0
	$(INSTALL) --editable ".[train]"
	@touch $@

$(VENV)/has-test: $(VENV)/has-train
	$(INSTALL) --editable ".[test]"
	@touch $@

# Pgx is only compared with.
$(VENV)/has-jax: $(VENV)/has-test
	$(INSTALL) --editable ".[jax]" pgx
	@touch $@

$(LOWEST)/has-test: pyproject.toml
	$(PYTHON) -m venv $(LOWEST)
	$(PYTHON) tests/lowest_versions.py > $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install $(PIP_FLAGS) torch==2.13.0 --constraint $(LOWEST)/constraints.txt
	$(LOWEST)/bin/pip install $(PIP_FLAGS) --editable ".[test]" --constraint $(LOWEST)/constraints.txt
	@touch $@

$(WINDOWS)/has-test: $(VENV)/has-base tests/wine.sh
	@command -v micromamba > /dev/null || { echo "To test under Wine, install micromamba"; false; }
	@{ command -v wine && command -v x86_64-w64-mingw32-gcc; } > /dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq --no-install-recommends $(WINE_PACKAGES) > /dev/null; } \
		|| { echo "To test under Wine, install these Debian packages: $(WINE_PACKAGES)"; false; }
	$(INSTALL) uv
	PATH="$(abspath $(BIN)):$$PATH" tests/wine.sh set-up
	@touch $@
