"""compare_runs.py PROGRAM LIBRARY: runs each case of lifecycle.cu bare and watched, and compares.

ROUNDS (10) repeats them, JOBS (8) runs that many at once, and the pattern CASES picks some.
"""
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

PROGRAM, LIBRARY = sys.argv[1:]
WAYS: dict[str, list[str]] = {
    "bare": [],
    "run": ["cucheck", "run"],
    "survive": ["cucheck", "run", "--survive"],
    "blame": ["env", f"LD_PRELOAD={LIBRARY}", "CUCHECK_BLAME=1"],
}
DROPPED = "neither a status nor a dump"  # the driver's rare lapse, after which a process cannot go on
TIMED_OUT = (124, -9, 137)


@dataclass
class Outcome:
    status: int
    output: str
    errors: str


def run(case: str, way: str) -> Outcome:
    command = ["timeout", "-k", "2", "30", *WAYS[way], PROGRAM, case]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return Outcome(done.returncode, done.stdout, done.stderr)


def problem(case: str, way: str, got: Outcome, bare: Outcome) -> str:
    if got.status in TIMED_OUT:
        return "hung"
    if case.startswith("healthy"):
        return "" if got == bare and got.status == 0 and got.output else "differs"
    if way == "bare":
        return "" if got.status == (9 if case.startswith("faulty") else 0) else "is no test"
    if got.status == 0 or "MISSED" in got.output:
        return "succeeded"
    if got.errors.count(": error: ") != 1:
        return "has not one report"
    if DROPPED in got.errors:
        return ""
    if " in kernel " not in got.errors and "nameless" not in case:
        return "names no kernel"
    if way == "survive" and case.startswith("faulty") and (got.status, got.output) != (9, bare.output):
        return "did not go on as bare"
    return ""


def main() -> int:
    listed = subprocess.run([PROGRAM], capture_output=True, text=True, check=True).stdout.split()
    cases = [case for case in listed if re.match(os.environ.get("CASES", "(?!slow)"), case)]
    jobs = [(case, way) for _ in range(int(os.environ.get("ROUNDS", "10"))) for case in cases for way in WAYS]
    bare: dict[str, Outcome] = {}
    failures = dropped = 0
    with ThreadPoolExecutor(int(os.environ.get("JOBS", "8"))) as pool:
        for (case, way), got in zip(jobs, pool.map(lambda job: run(*job), jobs)):
            found = problem(case, way, got, bare.setdefault(case, got))
            dropped += DROPPED in got.errors
            if found:
                failures += 1
                print(f"{case}, {way}: {found}; status {got.status}\n{got.output}{got.errors[:900]}", flush=True)
    print(f"{len(cases)} programs, {len(jobs)} runs, {failures} wrong, {dropped} reported with no dump")
    return failures > 0


sys.exit(main())
