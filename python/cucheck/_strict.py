"""What --strict needs under pytest, where one process runs many tests and its status is not looked at."""

import contextlib
import ctypes
import functools
import os
import subprocess
import sys
from collections.abc import Sequence

from cucheck import _COMMAND, PREFIX

_START_CUDA = "import contextlib, ctypes\nwith contextlib.suppress(OSError): ctypes.CDLL('libcuda.so.1').cuInit(0)"


def find_start_failure(options: Sequence[str], environment: dict[str, str]) -> str:
    """In a strict run, the report of why CUDA cannot start. Tests that skip themselves would hide that."""
    strict = [option for option in options if option.startswith("--st")]
    if not strict and "CUCHECK_STRICT" not in environment:
        return ""
    unrelated = {"CUCHECK_FAIL": "", "CUCHECK_LOG": "stderr", "CUCHECK_FORMAT": "text"}
    command = [_COMMAND, "run", *strict, "--no-dump", "--", sys.executable, "-I", "-S", "-c", _START_CUDA]
    result = subprocess.run(command, env=environment | unrelated, capture_output=True, errors="replace")
    return result.stderr.partition("cucheck: exiting with")[0].rstrip() if result.returncode else ""


@functools.cache
def _loaded_agent() -> ctypes.CDLL | None:
    with contextlib.suppress(OSError):
        return ctypes.CDLL(os.path.join(PREFIX, "lib", "cucheck", "watcher.so"), os.RTLD_NOLOAD)
    return None


def judge_test(has_failed: bool) -> None:
    """Has what waits for the end of the process reported now, so that it counts against the test that caused it."""
    if agent := _loaded_agent():
        agent.cucheck_judge_test(ctypes.c_bool(has_failed))
