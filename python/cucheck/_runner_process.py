"""Starting and ending the process that runs tests, and reading what `cucheck run` has reported of it."""

import contextlib
import itertools
import multiprocessing
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

from cucheck import _COMMAND
from cucheck._messages import Start, send

_process_numbers = itertools.count()


@dataclass
class Launch:
    options: list[str]  # of `cucheck run`
    environment: dict[str, str]
    sys_path: list[str]


@dataclass
class Ending:
    status: int  # a signal's number, if negative
    reports: str  # those that had not been taken

    def describe(self) -> str:
        if self.status < 0:
            return f"was ended by signal {-self.status} ({signal.strsignal(-self.status)})"
        return f"exited with status {self.status}"


@contextlib.contextmanager
def _real_stdin(config: pytest.Config) -> Iterator[None]:
    """For the debugger. Between tests, pytest gives back only stdout and stderr."""
    capture = config.pluginmanager.get_plugin("capturemanager")
    if capture:
        capture.suspend_global_capture(in_=True)
    try:
        yield
    finally:
        if capture:
            capture.resume_global_capture()
            capture.suspend_global_capture()


def _new_base_temp(config: pytest.Config) -> str | None:
    """pytest empties the one that it is given. xdist's workers find what they share in its parent."""
    factory = getattr(config, "_tmp_path_factory", None)
    if not factory:
        return None
    separator = "-" if hasattr(config, "workerinput") else "/"
    return f"{factory.getbasetemp()}{separator}{next(_process_numbers)}"


def _coverage_variables(config: pytest.Config, suffix: str) -> dict[str, str]:
    """pytest-cov combines the files whose names start with that of its own."""
    controller = getattr(config.pluginmanager.get_plugin("_cov"), "cov_controller", None)
    if not controller:
        return {}
    return {"COVERAGE_FILE": f"{config.invocation_params.dir / controller.cov.config.data_file}.{suffix}"}


class RunnerProcess:
    def __init__(self, config: pytest.Config, launch: Launch) -> None:
        self._log = tempfile.NamedTemporaryFile(prefix="cucheck-", buffering=0)
        self._connection, theirs = multiprocessing.Pipe()
        their_lifeline, self._lifeline = multiprocessing.Pipe(duplex=False)
        lifeline = their_lifeline.fileno()
        for_command = {"CUCHECK_LOG": self._log.name.replace("%", "%%"), "CUCHECK_FORMAT": "text"}
        flags = vars(subprocess)["_args_from_interpreter_flags"]()
        python = [sys.executable, *flags, "-m", "cucheck._runner", str(theirs.fileno())]
        with theirs, their_lifeline, _real_stdin(config):
            self._process = subprocess.Popen(
                [_COMMAND, "run", *launch.options, "--", *python],
                cwd=config.invocation_params.dir,
                env=launch.environment | for_command | _coverage_variables(config, Path(self._log.name).name),
                pass_fds=[theirs.fileno(), lifeline],
            )
        self.send(
            Start(
                arguments=[str(argument) for argument in config.invocation_params.args],
                sys_argv=sys.argv,
                sys_path=launch.sys_path,
                variables={name: launch.environment.get(name) for name in for_command},
                log=self._log.name,
                lifeline=lifeline,
                base_temp=_new_base_temp(config),
                worker_input=getattr(config, "workerinput", None),
            )
        )

    def send(self, message: object) -> None:
        with contextlib.suppress(ConnectionError):  # the next receive() tells of it
            send(self._connection, message)

    def receive(self, timeout_s: float | None = None) -> Any:
        """None once the process has ended, or the time is up."""
        with contextlib.suppress(EOFError, ConnectionError):
            if self._connection.poll(timeout_s):
                return self._connection.recv()
        return None

    def take_reports(self, log_size: int | None = None) -> str:
        """Those not taken yet, up to that size of the log."""
        text = self._log.read(-1 if log_size is None else log_size - self._log.tell())
        return text.decode(errors="replace")

    def end(self, patience_s: float | None) -> Ending:
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._process.wait(patience_s)
        finally:
            self._lifeline.close()
            self._connection.close()
        with self._log:
            return Ending(self._process.wait(), self.take_reports())
