"""`pytest --cucheck`. Every pytest run loads this file, so the work is in others."""

from __future__ import annotations  # pytest 6 lacks these types, and must still start

import os
import shlex
import sys

import pytest

MARKER = "cucheck_expect_fault"
RUNNER_NAME = "cucheck-runner"

# The tests' process loads each conftest.py too, and must not start from what they have changed in this one.
_before_conftests: tuple[dict[str, str], list[str]] | None = None


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("cucheck")
    group.addoption(
        "--cucheck",
        action="store_true",
        help="fail the test whose kernel faults, with its report, and run the rest in a fresh process",
    )
    group.addoption(
        "--cucheck-options",
        action="append",
        default=[],
        metavar="OPTIONS",
        help="options for `cucheck run`, as in --cucheck-options='--guard --hang 60'; implies --cucheck",
    )


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    global _before_conftests
    _before_conftests = dict(os.environ), list(sys.path)


def _is_on(config: pytest.Config) -> bool:
    return bool(config.option.cucheck or config.option.cucheck_options)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", f"{MARKER}(match=None): the test must fault on the GPU, with a report that the pattern is found in"
    )
    if not _is_on(config) or config.pluginmanager.has_plugin(RUNNER_NAME):
        return
    if int(pytest.__version__.partition(".")[0]) < 8:
        raise pytest.UsageError(f"--cucheck needs pytest 8 or later, and this is {pytest.__version__}")
    from cucheck import _attach, _runner_process, _strict, _supervisor

    try:
        options = [word for given in config.option.cucheck_options for word in shlex.split(given)]
        _attach.check_options(options)
    except ValueError as error:
        raise pytest.UsageError(f"--cucheck-options: {error}") from None
    if "--json" in options:
        raise pytest.UsageError("--cucheck-options: tests get their reports as text; for JSON, use --log DIR")
    environment, path = _before_conftests or (dict(os.environ), list(sys.path))
    runs_tests = not config.option.collectonly and not hasattr(config, "workerinput")
    if runs_tests and (report := _strict.find_start_failure(options, environment)):
        raise pytest.UsageError(f"no test can pass a strict run:\n{report}")
    launch = _runner_process.Launch(options, environment, path)
    config.pluginmanager.register(_supervisor.Supervisor(launch), "cucheck-supervisor")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker(MARKER) and not _is_on(item.config):
        pytest.skip("needs --cucheck, or its fault would fail the tests after it")
