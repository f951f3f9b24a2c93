"""The process that runs tests, under `cucheck run`. It is told which, and ends after one that has faulted."""

import contextlib
import fcntl
import os
import signal
import sys
import warnings
from collections.abc import Generator
from multiprocessing.connection import Connection
from typing import Any
from weakref import WeakKeyDictionary

import pytest

from cucheck import _driver, _strict
from cucheck._messages import Finished, Missing, Name, Namer, PhaseEnd, Ready, Result, Run, Start, Stopped, Warned, send
from cucheck.pytest_plugin import RUNNER_NAME

# The supervisor chooses the tests, decides when to stop, and writes the results.
_OPTIONS_FOR_SUPERVISOR: dict[str, object] = {
    "cacheclear": False,
    "lf": False,
    "stepwise": False,
    "stepwise_skip": False,
    "stepwise_reset": False,
    "maxfail": 0,
    "xmlpath": None,
    "numprocesses": None,
    "dist": "no",
    "distload": False,
    "tx": [],
}


class WithoutHooks:
    """The terminal reporter, still there for the debugger and others to write to, but reporting nothing."""

    def __init__(self, reporter: object) -> None:
        self._reporter = reporter

    def __getattr__(self, name: str) -> Any:
        return getattr(self._reporter, name)


class Runner:
    __name__ = RUNNER_NAME  # pytest registers it by this
    config: pytest.Config

    def __init__(self, connection: Connection, start: Start) -> None:
        self.connection = connection
        self.start = start
        self.namer = Namer()
        self.items: dict[object, pytest.Item] = {}  # by id and by place
        self.phase_ends: WeakKeyDictionary[pytest.TestReport, PhaseEnd] = WeakKeyDictionary()
        self.collection_errors: list[str] = []
        self.has_faulted = False

    def send(self, message: object) -> None:
        # The supervisor may have been interrupted, and a test's forked child has no part in this.
        with contextlib.suppress(ConnectionError):
            if not self.connection.closed:
                send(self.connection, message)

    def receive(self) -> object:
        with contextlib.suppress(EOFError, ConnectionError):
            return self.connection.recv()
        return None

    def wait_for_gpu(self, has_failed: bool = False) -> None:
        self.has_faulted = self.has_faulted or _driver.wait_and_find_fault()
        _strict.judge_test(has_failed)

    @pytest.hookimpl(wrapper=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> Generator[None, Any, Any]:
        vars(config.option).update(_OPTIONS_FOR_SUPERVISOR, basetemp=self.start.base_temp)
        self.config = config
        if self.start.worker_input is not None:
            vars(config).update(workerinput=self.start.worker_input, workeroutput={})
        sys.argv = self.start.sys_argv
        return (yield)

    @pytest.hookimpl(trylast=True)
    def pytest_configure(self, config: pytest.Config) -> None:
        if reporter := config.pluginmanager.unregister(name="terminalreporter"):
            config.pluginmanager.register(WithoutHooks(reporter), "terminalreporter")
        if coverage := config.pluginmanager.get_plugin("_cov"):
            vars(coverage.options).update(cov_report={}, cov_fail_under=0)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        name = self.namer.name_next(item.nodeid)
        self.items[name.id] = self.items[name.place] = item

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self.collection_errors.append(report.longreprtext)

    def find(self, name: Name | None) -> pytest.Item | None:
        return (self.items.get(name.id) or self.items.get(name.place)) if name else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        for added in session.items:
            self.items.setdefault(added.nodeid, added)
        self.wait_for_gpu()
        self.send(Ready(self.has_faulted))
        while isinstance(request := self.receive(), Run):
            if item := self.find(request.test):
                item.ihook.pytest_runtest_protocol(item=item, nextitem=self.find(request.next_test))
            else:
                self.send(Missing("\n".join(self.collection_errors)))
            self.send(Finished())
        return True

    # These waits are inside the test's capture and its time limit. A fixture may leave work for its test to end,
    # so a setup that succeeds is not waited for.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_setup(self) -> Generator[None, None, None]:
        with self.waiting(after_success=False):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Generator[None, None, None]:
        with self.waiting(after_success=True):
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        with self.waiting(after_success=True):
            return (yield)

    @contextlib.contextmanager
    def waiting(self, after_success: bool) -> Generator[None, None, None]:
        __tracebackhide__ = True
        try:
            yield
        except (KeyboardInterrupt, pytest.exit.Exception):
            raise
        except BaseException as error:
            self.wait_for_gpu(has_failed=not isinstance(error, pytest.skip.Exception))
            raise
        if after_success:
            self.wait_for_gpu()

    def end_phase(self, is_own_failure: bool = False) -> PhaseEnd:
        return PhaseEnd(os.path.getsize(self.start.log), self.has_faulted, is_own_failure)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        """Some plugins log a test's reports only once all its phases are over."""
        report = yield
        error = call.excinfo.value if call.excinfo else None
        self.phase_ends[report] = self.end_phase(isinstance(error, AssertionError | pytest.fail.Exception))
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        serialised = self.config.hook.pytest_report_to_serializable(config=self.config, report=report)
        self.send(Result(serialised, self.phase_ends.get(report) or self.end_phase()))

    def pytest_warning_recorded(self, warning_message: warnings.WarningMessage, when: str) -> None:
        if when == "runtest":
            category = warning_message.category
            place = warning_message.filename, warning_message.lineno
            self.send(Warned(str(warning_message.message), category.__module__, category.__name__, *place))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self.send(Stopped(str(excinfo.value) or excinfo.typename, getattr(excinfo.value, "returncode", None)))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self) -> Generator[None, None, None]:
        """Wider fixtures end here after a fault, and those that use the GPU cannot end well."""
        try:
            yield
        except Exception as error:
            if not self.has_faulted:
                raise
            self.send(Warned(f"a teardown failed after the fault: {error!r}"))


def die_when_closed(pipe: int) -> None:
    """Or a test that hangs would keep the GPU after pytest has been killed."""
    os.set_inheritable(pipe, False)
    fcntl.fcntl(pipe, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(pipe, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(pipe, fcntl.F_SETFL, os.O_ASYNC)


def main() -> None:
    connection = Connection(int(sys.argv[1]))
    os.set_inheritable(connection.fileno(), False)
    os.register_at_fork(after_in_child=connection.close)
    start: Start = connection.recv()
    die_when_closed(start.lifeline)
    sys.path[:] = start.sys_path
    for name, value in start.variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    runner = Runner(connection, start)
    status = pytest.main(start.arguments, plugins=[runner])
    if runner.has_faulted:  # each destructor of a GPU object would now print the fault's status again
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    sys.exit(status or 1)  # after a finding, `cucheck run` would announce that it turns 0 into 1


if __name__ == "__main__":
    main()
