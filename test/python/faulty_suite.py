"""Tests that fault in several ways, among others that must not notice. A name ends in the result that it must get."""

import os
from collections.abc import Iterator

import pytest
import work  # type: ignore[import-not-found]


@pytest.fixture(scope="module", autouse=True)
def uses_the_gpu_to_the_end() -> Iterator[None]:
    work.launch()
    yield
    with open("teardowns", "a") as file:
        print(os.getpid(), file=file)
    work.wait()


@pytest.fixture
def faults_in_teardown() -> Iterator[None]:
    yield
    work.launch(is_faulty=True)


def test_healthy_passed() -> None:
    work.launch()
    work.wait()


def test_waits_failure() -> None:
    work.launch(is_faulty=True)
    work.wait()


def test_never_waits_failure() -> None:
    work.launch(is_faulty=True)


def test_next_passed() -> None:
    work.launch()
    work.wait()


def test_plain_failure() -> None:
    assert "<&\0" == "plain"[1:]


def test_fixture_error(faults_in_teardown: None) -> None:
    pass


@pytest.mark.cucheck_expect_fault(match="in kernel")
def test_expected_passed() -> None:
    work.launch(is_faulty=True)
    work.wait()


@pytest.mark.cucheck_expect_fault
def test_expected_but_healthy_failure() -> None:
    work.launch()


def test_last_passed() -> None:
    work.launch()
    work.wait()
