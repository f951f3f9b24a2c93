"""Brings a running process under `cucheck run`.

The command runs a placeholder, which sends back the environment that it was given, and ends when this process does.
This process takes those variables, and loads the library that they would have preloaded.
"""

import ctypes
import os
import socket
import subprocess
import warnings
from collections.abc import Sequence

from cucheck import _COMMAND, PREFIX, _driver

# It ends with 1, or the command would announce that it changes the status, which is not this process's.
_PLACEHOLDER = ["/bin/sh", "-c", r"env -0 >&0 && printf '\0' >&0 && read -r _"]
# The command must be no child of ours, or the program's own wait() would never run out of children.
_DETACH = ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh"]
_RUNS_VARIABLES = (b"CUCHECK_", b"LD_PRELOAD=", b"LD_LIBRARY_PATH=", b"ASAN_OPTIONS=")

_options_in_force: Sequence[str] = ()


def check_options(options: Sequence[str]) -> None:
    result = subprocess.run([_COMMAND, "run", *options, "--help"], capture_output=True, errors="replace")
    if result.returncode != 0:
        problem = result.stderr.partition("\n")[0]
        raise ValueError(f"wrong options for `cucheck run`: {problem}")
    if any(option.startswith("--e") for option in options):
        raise ValueError("--expect is only for the command; under pytest, use the marker cucheck_expect_fault")


def _start_command(options: Sequence[str]) -> dict[bytes, bytes]:
    """Returns the variables that it sets for its program."""
    ours, theirs = socket.socketpair()
    with ours:
        with theirs:
            command = [*_DETACH, _COMMAND, "run", *options, "--", *_PLACEHOLDER]
            subprocess.run(command, stdin=theirs.fileno(), start_new_session=True, check=True)
        received = b""
        while not received.endswith(b"\0\0"):
            part = ours.recv(1 << 16)
            if not part:
                raise RuntimeError("`cucheck run` did not start; its reason is on stderr")
            received += part
        _keep_open_until_exit(ours.detach())
    entries = [entry.partition(b"=") for entry in received.split(b"\0") if entry.startswith(_RUNS_VARIABLES)]
    return {name: value for name, _, value in entries}


def _keep_open_until_exit(descriptor: int) -> None:
    """As a bare number it outlasts Python's finalisation, and so is there for reports at exit."""
    still_open = [descriptor]
    os.register_at_fork(after_in_child=lambda: os.close(still_open.pop()) if still_open else None)


def _is_watched() -> bool:
    with open("/proc/self/maps", "rb") as mappings:
        return b"/cucheck/watcher.so" in mappings.read()


def attach(options: Sequence[str]) -> None:
    global _options_in_force
    check_options(options)
    if _is_watched():
        if options and options != _options_in_force:
            warnings.warn(f"this process is watched already, so {' '.join(options)} is not applied", stacklevel=3)
        return
    if _driver.has_started():
        raise RuntimeError(
            "it is too late for cucheck.enable(): CUDA has started in this process. Restart Python, and call it "
            "before anything that uses CUDA; even torch.cuda.is_available() does"
        )
    os.environb.update(_start_command(options))
    os.environ["CUCHECK_RUN_ATTACHED_"] = str(os.getpid())  # so that a strict run's findings set its status
    ctypes.CDLL(os.path.join(PREFIX, "lib", "cucheck", "preload.so"), os.RTLD_GLOBAL)
    if "CUCHECK_TRACE" in os.environ:
        ctypes.CDLL(os.path.join(PREFIX, "lib", "libcucheck.so.1"))
    _options_in_force = options
