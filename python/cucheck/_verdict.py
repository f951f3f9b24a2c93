"""What the reports of `cucheck run` mean for a test's result."""

import re
from typing import Any

import pytest

_START_OF_REPORT = re.compile(r"^(?=\S)", re.MULTILINE)
# A failure to allocate reaches the test as an exception, which it may well expect.
_FINDING = re.compile(r"(.*: )?error: (?!.*(cudaErrorMemoryAllocation|_OUT_OF_MEMORY)(?! \(2\) never read))")
_PREVIEW = "second report follows"


class Reports:
    def __init__(self, text: str, has_faulted: bool = False) -> None:
        reports = [report for report in _START_OF_REPORT.split(text) if report]
        reports = [report for report in reports[:-1] if _PREVIEW not in report] + reports[-1:]
        findings = [report for report in reports if _FINDING.match(report)]
        others = [report for report in reports if report not in findings]
        if has_faulted and not findings:
            findings = ["work on the GPU faulted during this test, but `cucheck run` has no report of it\n"]
        self.finding = findings[0].partition("\n")[0] if findings else None
        self.text = "".join(findings + others).rstrip()


def attach(result: pytest.TestReport, reports: Reports) -> None:
    """Puts them in the failure's own text, which is all that JUnit XML has by default."""
    failure: Any = result.longrepr
    if not reports.text:
        return
    if not result.failed:
        result.sections.append((f"Captured cucheck {result.when}", reports.text))
    elif hasattr(failure, "addsection"):
        failure.addsection("cucheck", reports.text)
        if reports.finding and failure.reprcrash:
            failure.reprcrash.message = f"{reports.finding}\n{failure.reprcrash.message}"
    else:
        parts = [reports.text, failure] if reports.finding else [failure, reports.text]
        result.longrepr = "\n\n".join(str(part) for part in parts if part)


def _fail(result: pytest.TestReport, reason: str) -> None:
    if hasattr(result, "wasxfail"):
        result.outcome, result.longrepr = "skipped", result.longrepr or reason
        return
    if result.passed or result.skipped:
        result.longrepr = reason
    result.outcome = "failed"


def judge(result: pytest.TestReport, reports: Reports) -> None:
    if reports.finding:
        _fail(result, f"No exception came out of the test's {result.when} phase, but cucheck found the above in it.")
    attach(result, reports)


def judge_expecting_fault(result: pytest.TestReport, reports: Reports, marker: pytest.Mark, own_failure: bool) -> None:
    pattern = marker.kwargs.get("match", "")
    if marker.args or marker.kwargs.keys() - {"match"} or not isinstance(pattern, str):
        mismatch = f"{marker.name} takes only match=PATTERN, a string"
    elif not reports.finding:
        mismatch = "" if not result.passed else "The test was expected to fault on the GPU, and did not."
    else:
        mismatch = _look_for(pattern, reports.text)

    if mismatch:
        result.outcome, result.longrepr = "failed", mismatch
        reports.finding = None  # so that the mismatch comes first
    elif reports.finding and not own_failure:
        result.outcome, result.longrepr = "passed", None
    attach(result, reports)


def _look_for(pattern: str, text: str) -> str:
    try:
        return "" if re.search(pattern, text) else f"The test faulted, but its report does not match {pattern!r}."
    except re.error as error:
        return f"{pattern!r} is no regular expression: {error}"
