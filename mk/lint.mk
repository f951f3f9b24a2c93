# Formatters and linters. `scripts/setup --ci` installs them.

.PHONY: format lint lint-python

SOURCES = $(shell find include lib src examples test bench -name '*.[ch]' -o -name '*.cu' -o -name '*.inc')
PYTHON_SOURCES = $(shell find . \( -name '.?*' -o -name build -o -path './$(BUILD)' \) -prune -o -name '*.py' -print)
# The others import packages that need a GPU.
TYPED_SOURCES = $(shell grep -LE '^\s*(import|from) (torch|triton|cupy|cuda|jax)\b' $(PYTHON_SOURCES))
RUFF := build/linters/bin/ruff
MYPY := PYTHONPATH=build/linters:build/packaging python3 -m mypy

format: ## reformat the code
	$(Q)clang-format -i $(SOURCES)
	$(Q)$(RUFF) format --quiet --no-cache $(PYTHON_SOURCES)

lint: $(T)/vendor_statuses.h lint-python ## clang-format, clang-tidy, shellcheck, ruff and mypy
	$(Q)clang-format --dry-run -Werror $(SOURCES)
	$(Q)$(TEST_ENVIRONMENT) scripts/tidy $(filter %.c %.cu,$(SOURCES))
	$(Q)shellcheck -x .ci/run bench/run test/run test/support/launch test/support/list-statuses test/*/*.sh \
		$(wildcard scripts/*)

lint-python: ## only ruff and mypy
	$(Q)$(RUFF) check --quiet --no-cache $(PYTHON_SOURCES)
	$(Q)$(RUFF) format --check --quiet --no-cache $(PYTHON_SOURCES)
	$(Q)$(MYPY) --strict --no-error-summary --cache-dir $(BUILD)/mypy $(TYPED_SOURCES)
