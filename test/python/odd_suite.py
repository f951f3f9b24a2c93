"""Rarer ways for a test to end. A name ends in the result that it must get."""

import os
import subprocess
import sys
import time
import unittest
import warnings
from collections.abc import Callable

import pytest
import work  # type: ignore[import-not-found]


@pytest.fixture
def faults_in_setup() -> None:
    work.launch(is_faulty=True)
    work.wait()


def test_setup_error(faults_in_setup: None) -> None:
    pass


def test_swallowed_failure() -> None:
    work.launch(is_faulty=True)
    with pytest.raises(RuntimeError):
        work.wait()


def test_skips_after_its_fault_failure() -> None:
    work.launch(is_faulty=True)
    pytest.skip()


@pytest.mark.xfail
def test_xfail_skipped() -> None:
    work.launch(is_faulty=True)


@pytest.mark.cucheck_expect_fault(match="no such words")
def test_other_fault_failure() -> None:
    work.launch(is_faulty=True)


@pytest.mark.cucheck_expect_fault
def test_own_assert_failure() -> None:
    work.launch(is_faulty=True)
    raise AssertionError("the test's own")


def test_child_failure() -> None:
    subprocess.run([sys.executable, "-c", "import work; work.launch(True); work.wait()"], check=False)


def test_dies_failure() -> None:
    os.abort()


@pytest.mark.timeout(0.5)
def test_slow_failure() -> None:
    time.sleep(60)


def test_properties_passed(record_property: Callable[[str, object], None]) -> None:
    record_property("function", lambda: 0)
    warnings.warn("a test's warning", DeprecationWarning, stacklevel=1)


def test_exits_failure() -> None:
    work.launch(is_faulty=True)
    sys.exit(3)


@pytest.mark.parametrize("pid", [os.getpid()])
def test_other_id_in_each_process_passed(pid: int) -> None:
    assert pid == os.getpid()


class Case(unittest.TestCase):
    def test_unittest_failure(self) -> None:
        work.launch(is_faulty=True)

    @pytest.mark.cucheck_expect_fault
    def test_unittest_passed(self) -> None:
        work.launch(is_faulty=True)
        work.wait()
