"""How long `cucheck summary` takes over the logs of large made-up jobs, beside grep on the same files."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

import job_logs as logs


def skipped_collective(process: logs.Process, rank: int, size: int) -> None:
    is_guilty = rank == size // 3
    world = logs.group(rank, size, 40 if is_guilty else 41)
    host = logs.group(rank % 8, 8, 90, name=f"host{rank // 8}")
    others = [logs.thread(f"wait{i}", 50 + i) for i in range(4)]
    threads = logs.threads("time.sleep" if is_guilty else "Tensor.item", 31, others)
    process.state(100, "hang", 60, world, host, threads=threads).die(101, logs.TERM, world, host, idle=61)


def one_fault(process: logs.Process, rank: int, size: int) -> None:
    if rank == size // 3:
        process.report(50, logs.FAULT).exit(51, 1)
    else:
        process.report(52 + rank / size, logs.REMOTE).die(54, logs.ABORT, logs.group(rank, size, 41))


def each_its_own(process: logs.Process, rank: int, size: int) -> None:
    process.report(50 + rank / size, logs.BAD_VALUE, line=rank + 1).exit(52, 1)


JOBS: dict[str, Callable[[logs.Process, int, int], None]] = {
    "a skipped collective": skipped_collective,
    "one fault": one_fault,
    "each fails at another line": each_its_own,
}


def measure(*command: str) -> tuple[float, float]:
    """Its seconds, and its peak memory in MiB, which is never less than this script's own."""
    start = time.monotonic()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != (command[0] == "grep"):
        sys.exit(f"{command[0]} gave status {status}")
    return time.monotonic() - start, usage.ru_maxrss / 1024


print(f"{'The summary of a job':36} {'ranks':>6} {'MB':>5} {'s':>6} {'MiB':>5} {'grep, s':>8}")
for name, write in JOBS.items():
    for ranks in (1000, 10000):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            for number in range(ranks):
                write(logs.Process(number, ranks), number, ranks)
            megabytes = sum(entry.stat().st_size for entry in os.scandir("logs")) / 1e6
            seconds, memory = min(measure("cucheck", "summary", "logs") for _ in range(3))
            grep, _ = min(measure("grep", "-rF", "no such text", "logs") for _ in range(3))
            print(f"  {name:34} {ranks:6} {megabytes:5.0f} {seconds:6.2f} {memory:5.0f} {grep:8.2f}", flush=True)
