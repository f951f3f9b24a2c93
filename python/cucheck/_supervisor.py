"""In pytest's own process, or in each of xdist's workers: has a watched process run each test, and logs its results.

A process that has faulted may also abort or hang, so the one that keeps the results runs no test.
"""

import sys
import warnings
from collections.abc import Generator
from typing import Any, Literal

import pytest

from cucheck._messages import End, Finished, Missing, Name, Namer, Ready, Result, Run, Stopped, Warned
from cucheck._runner_process import Ending, Launch, RunnerProcess
from cucheck._verdict import Reports, attach, judge, judge_expecting_fault
from cucheck.pytest_plugin import MARKER

Phase = Literal["setup", "call", "teardown"]

_PATIENCE_AFTER_FAULT_S = 30
_COLLECTED_AS = pytest.StashKey[Name]()


def _name_for_runner(item: pytest.Item) -> Name:
    """xdist's --dist=loadgroup changes an item's id after its collection."""
    return item.stash.get(_COLLECTED_AS, Name(item.nodeid, ("", 0)))


class Results:
    """Those of one test. Its teardown's is held back, since the process's end may add to it."""

    def __init__(self, item: pytest.Item) -> None:
        self.item = item
        self.phase: Phase = "setup"
        self.teardown: pytest.TestReport | None = None
        self.has_finding = False
        self.has_faulted = False

    def make(self, phase: Phase, failure: str | None = None) -> pytest.TestReport:
        item = self.item
        keywords: dict[str, Literal[1]] = dict.fromkeys(item.keywords, 1)
        return pytest.TestReport(
            item.nodeid, item.location, keywords, "failed" if failure else "passed", failure, phase
        )

    def log(self, report: pytest.TestReport) -> None:
        self.item.ihook.pytest_runtest_logreport(report=report)

    def warn(self, warned: Warned) -> None:
        category = getattr(sys.modules.get(warned.category_module), warned.category, UserWarning)
        message = warnings.WarningMessage(warned.text, category, warned.file, warned.line)
        arguments = {"warning_message": message, "when": "runtest", "nodeid": self.item.nodeid, "location": None}
        self.item.ihook.pytest_warning_recorded.call_historic(kwargs=arguments)

    def receive(self, result: Result, runner: RunnerProcess) -> None:
        config = self.item.config
        report = config.hook.pytest_report_from_serializable(config=config, data=result.report)
        report.nodeid = self.item.nodeid
        if type(report) is not pytest.TestReport:
            self.log(report)  # a subtest's
            return
        if self.has_faulted and report.when == "teardown" and report.failed:
            problem = getattr(report.longrepr, "reprcrash", report.longrepr)
            self.warn(Warned(f"a teardown failed after the fault: {problem}"))
            report.outcome, report.longrepr = "passed", None
        is_awaited = not (report.when == "setup" and report.passed)
        text = runner.take_reports(result.end.log_size) if is_awaited else ""
        self.add(report, Reports(text, result.end.has_faulted and not self.has_faulted), result.end.is_own_failure)
        self.has_faulted = result.end.has_faulted

    def add(self, report: pytest.TestReport, reports: Reports, is_own_failure: bool = False) -> None:
        if self.has_finding and (self.teardown or report.when != "teardown"):
            return  # another plugin is trying the test again
        if self.teardown:
            self.log(self.teardown)
        marker = self.item.get_closest_marker(MARKER)
        if marker and report.when == "call":
            judge_expecting_fault(report, reports, marker, is_own_failure)
        elif self.has_finding and report.passed:
            attach(report, reports)
        else:
            judge(report, reports)
        self.has_finding |= bool(reports.finding)
        self.phase = "call" if report.when == "setup" and report.passed else "teardown"
        self.teardown = report if report.when == "teardown" else None
        if not self.teardown:
            self.log(report)

    def add_death(self, ending: Ending) -> None:
        # After a fault, a framework may well abort as it frees its memory.
        failure = None if self.has_faulted else f"The test's process {ending.describe()} in the test's {self.phase}."
        self.add(self.make(self.phase, failure), Reports(ending.reports))

    def add_ending(self, ending: Ending) -> None:
        reports = Reports(ending.reports)
        self.teardown = self.teardown or self.make("teardown")
        if (reports.finding or ending.status < 0) and not self.has_faulted and not self.teardown.failed:
            what = "This was found" if reports.finding else f"The tests' process {ending.describe()}"
            self.teardown.outcome = "failed"
            self.teardown.longrepr = f"{what} after the last test. An earlier test may have caused it."
        attach(self.teardown, reports)

    def finish(self) -> None:
        self.log(self.teardown or self.make("teardown"))


class Supervisor:
    def __init__(self, launch: Launch) -> None:
        self.launch = launch
        self.namer = Namer()
        self.runner: RunnerProcess | None = None

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        item.stash[_COLLECTED_AS] = self.namer.name_next(item.nodeid)

    @pytest.hookimpl(tryfirst=True, optionalhook=True)
    def pytest_timeout_set_timer(self) -> bool:
        """The runner has pytest-timeout's timer."""
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        results = Results(item)
        if runner := self.runner or self.start_runner(results):
            runner.send(Run(_name_for_runner(item), _name_for_runner(nextitem) if nextitem else None))
            if not self.follow_test(runner, results):
                results.add_death(self.end_runner(results))
            elif results.has_faulted or not nextitem:
                results.add_ending(self.end_runner(results))
        results.finish()
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtestloop(self) -> Generator[None, Any, Any]:
        try:
            return (yield)
        finally:
            if self.runner:  # the run has stopped early
                sys.stderr.write(self.end_runner(None).reports)

    def start_runner(self, results: Results) -> RunnerProcess | None:
        self.runner = runner = RunnerProcess(results.item.config, self.launch)
        message = runner.receive()
        early = Reports(runner.take_reports())
        if isinstance(message, Ready) and not message.has_faulted and not early.finding:
            sys.stderr.write(early.text and f"{early.text}\n")
            return runner
        results.has_faulted = True
        ending = self.end_runner(results)
        problem = "went wrong on the GPU" if isinstance(message, Ready) else ending.describe()
        report = results.make("setup", f"No test can run: their process {problem} before it had collected them.")
        attach(report, Reports(f"{early.text}\n{ending.reports}".lstrip()))
        results.log(report)
        results.item.session.shouldfail = "cucheck: the tests' process cannot start"
        return None

    def follow_test(self, runner: RunnerProcess, results: Results) -> bool:
        """False if the process dies first."""
        while not isinstance(message := runner.receive(), Finished):
            if isinstance(message, Result):
                results.receive(message, runner)
            elif isinstance(message, Warned):
                results.warn(message)
            elif isinstance(message, Missing):
                problem = f"The tests' process, which imports them again, has not found this one.\n{message.errors}"
                results.log(results.make("setup", problem))
            elif isinstance(message, Stopped):
                pytest.exit(message.reason, message.status)
            else:
                return False
        return True

    def end_runner(self, results: Results | None) -> Ending:
        assert self.runner
        runner, self.runner = self.runner, None
        patience_s = _PATIENCE_AFTER_FAULT_S if results and results.has_faulted else None
        runner.send(End())
        while message := runner.receive(patience_s):
            if results and isinstance(message, Warned):
                results.warn(message)
        return runner.end(patience_s)
