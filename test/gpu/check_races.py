"""check_races.py SOURCE [CASE...]: each bug of that program is found by --strict, and nothing else is.

A case with "line:" comments has a bug. One report must name all those lines, and the case's twin, which
is run with `fixed`, must be quiet. So must a case without such comments.

JOBS (4) processes run at once. The pattern CASES picks cases, VERBOSE=1 prints all output, and BARE=1
runs the right cases without cucheck, to test the cases themselves.
"""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).with_name(sys.argv[1])
IS_PYTHON = SOURCE.suffix == ".py"
BARE = os.environ.get("BARE") == "1"
GOOD = ("found", "quiet", "skipped")


@dataclass
class Case:
    name: str
    lines: set[int] = field(default_factory=set)
    marks: dict[str, int] = field(default_factory=dict)


@dataclass
class Run:
    status: int
    output: str
    seconds: float
    errors: list[dict[str, Any]]


def read_cases() -> list[Case]:
    text = SOURCE.read_text()
    pattern = r"^@case\ndef (\w+).*?\n\n\n" if IS_PYTHON else r"^CASE\((\w+)\).*?^}"
    cases = []
    for match in re.finditer(pattern, text, re.MULTILINE | re.DOTALL):
        case = Case(match[1])
        for number, line in enumerate(match[0].splitlines(), text.count("\n", 0, match.start()) + 1):
            case.lines.add(number)
            if mark := re.search(r"(?://|#) line: (\w+)$", line):
                case.marks[mark[1]] = number
        assert set(case.marks) in (set(), {"first", "second"}, {"allocated", "reader"}), case.name
        cases.append(case)
    return cases


def lines_in(value: Any) -> Iterator[int]:
    """The lines of SOURCE that a report names, in a frame or in a sentence."""
    if isinstance(value, str):
        yield from map(int, re.findall(re.escape(SOURCE.name) + r":(\d+)", value))
    elif isinstance(value, list):
        for each in value:
            yield from lines_in(each)
    elif isinstance(value, dict):
        yield from lines_in([f"{value.get('file')}:{value.get('line')}", *value.values()])


def run(cases: list[Case], fixed: bool) -> Run:
    limit = ["timeout", "-k", "5", "180" if IS_PYTHON else "30"]
    watcher = [] if BARE else ["cucheck", "run", "--strict", "--json"]
    program = ["python3", str(SOURCE)] if IS_PYTHON else [SOURCE.stem]
    command = [*limit, *watcher, *program, *(case.name for case in cases), *(["fixed"] if fixed else [])]
    start = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    reports = [json.loads(line) for line in done.stderr.split("\n") if line.startswith("{") and line.endswith("}")]
    errors = [each for each in reports if each["code"] and each["origin"] not in ("summary", "past_call")]
    return Run(done.returncode, done.stdout + done.stderr, time.monotonic() - start, errors)


def ending(case: Case, result: Run) -> re.Match[str] | None:
    """The line that a PyTorch case prints: whether its numbers were right, and its seconds."""
    return re.search(rf"^ended {case.name} (\w+) (\S+)$", result.output, re.MULTILINE)


def verdict(case: Case, others: list[Case], result: Run, fixed: bool) -> str:
    of_others = {line for other in others for line in other.lines}
    named = [(each["name"], set(lines_in(each))) for each in result.errors]
    own = [(name, lines) for name, lines in named if lines & case.lines or not lines & of_others]
    ended = ending(case, result)
    if result.status == 77:
        return "skipped"
    if result.status in (124, 137) and not (ended and others):
        return "timed out"
    if fixed:
        if own:
            return "false alarm"
        has_wrong_end = IS_PYTHON and not (ended and ended[1] == "right")
        is_status_explained = result.status == 0 or named
        return "quiet" if is_status_explained and not has_wrong_end else "failed"
    wanted = "CUCHECK_ERROR_UNWRITTEN" if "reader" in case.marks else "CUCHECK_ERROR_UNORDERED"
    candidates = [lines for name, lines in own if name == wanted]
    if not candidates:
        return "missed"
    if not any(lines >= set(case.marks.values()) for lines in candidates):
        return "wrong lines"
    return "found" if result.status not in (0, 124, 137) else "wrong status"


def check(cases: list[Case], fixed: bool) -> bool:
    """Runs the cases in one process. If that stops early, those that it did not reach get another."""
    result = run(cases, fixed)
    reached = cases[: 1 + sum(bool(ending(case, result)) for case in cases)]
    passed, text = True, ""
    for case in reached:
        word = verdict(case, [other for other in reached if other is not case], result, fixed)
        ended = ending(case, result)
        name = case.name + (" fixed" if fixed and case.marks else "")
        text += f"{word:12} {name:52} {float(ended[2]) if ended else result.seconds:5.1f} s"
        text += f"  wanted {case.marks}\n" if word == "wrong lines" else "\n"
        passed &= word in GOOD
    if not passed or os.environ.get("VERBOSE") == "1":
        text += f"status {result.status}:\n{result.output}\n"
    print(text, end="", flush=True)
    rest = cases[len(reached) :]
    return (not rest or check(rest, fixed)) and passed


def main() -> int:
    chosen = [case for case in read_cases() if case.name in sys.argv[2:] or not sys.argv[2:]]
    chosen = [case for case in chosen if re.search(os.environ.get("CASES", ""), case.name)]
    if not chosen:
        print("no case is chosen")
        return 77 if "CASES" in os.environ else 1
    buggy = [] if BARE else [case for case in chosen if case.marks]
    groups = [(cases, fixed) for cases, fixed in ((buggy, False), (chosen, True)) if cases]
    if not IS_PYTHON:
        groups = [([case], fixed) for cases, fixed in groups for case in cases]
    with ThreadPoolExecutor(int(os.environ.get("JOBS", "4"))) as pool:
        results = list(pool.map(lambda group: check(*group), groups))
    return 0 if all(results) else 1


sys.exit(main())
