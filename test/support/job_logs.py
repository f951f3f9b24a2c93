"""Writes the logs of made-up jobs, in the format of docs/job-logs.md. Times are seconds from a fixed noon."""

import datetime
import json
import os
from collections.abc import Iterable, Sequence
from typing import Any

Fields = dict[str, Any]
NOON = datetime.datetime(2026, 1, 31, 12, tzinfo=datetime.timezone.utc)
TORCH = "/venv/lib/python3.12/site-packages/torch/"
KILL, ABORT, SEGV, TERM = 9, 6, 11, 15


def stamp(seconds: float) -> str:
    return (NOON + datetime.timedelta(seconds=seconds)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def frame(function: str, file: str = "", line: int = 0, module: str = "python", offset: int = 0) -> Fields:
    fields = {"function": function, "file": file, "line": line, "module": module, "offset": offset, "inlined": False}
    return fields if file and not file.startswith(TORCH) else {**fields, "library": True}


def script(line: int) -> list[Fields]:
    return [frame("step", "train.py", line), frame("<module>", "train.py", 90)]


def thread(call: str, line: int, offset: int = 0, **fields: Any) -> Fields:
    inner = [frame(name, module="libc.so.6", offset=offset) for name in ("poll", "wait", "wait_more", "wait_most")]
    backtrace = [*inner, frame(call, module="libpython.so"), *script(line)]
    return {"ids": [1], "name": "python", "where": f"{call} at train.py:{line}", "backtrace": backtrace, **fields}


def threads(call: str, line: int, others: Sequence[Fields] = (), offset: int = 0, **fields: Any) -> Fields:
    main = thread(call, line, offset, is_main=True, **fields)
    return {"where": main["where"], "idle": 2, "stacks": [main, *others]}


def operation(number: int, progress: str = "queued", kind: str = "all-reduce", line: int = 20, **more: Any) -> Fields:
    fields: Fields = {
        "kind": kind,
        "number": number,
        "count": 1024,
        "type": "float32",
        "progress": progress,
        "stack": line,
    }
    fields |= {"reduction": "sum"} if "reduce" in kind else {}
    fields |= more
    return {"bytes": fields["count"] * (2 if fields["type"] == "float16" else 4), **fields}


def group(place: int, size: int, begun: int, last: Fields | None = None, name: str = "a", **fields: Any) -> Fields:
    """Its last operation is `last`; the others are plain all-reduces."""
    operations = [operation(number) for number in range(max(1, begun - 3), begun + 1)]
    operations = [*operations[:-1], last] if last else operations
    return {"id": name, "size": size, "rank": place, "phase": "open", "begun": begun, "operations": operations} | fields


def report(name: str, code: int, status_class: str, **fields: Any) -> Fields:
    return {
        **{"origin": "call", "library": "CUDA runtime", "code": code, "name": name, "class": status_class},
        **{"description": f"what {name} means", "call": "", "file": "", "line": 0, "function": "", "count": 1},
        **{"causes": [], "hints": [], "backtrace": [], **fields},
    }


def at(file: str, line: int, call: str) -> Fields:
    return {"file": file, "line": line, "call": call}


NO_MEMORY = report("cudaErrorMemoryAllocation", 2, "out_of_memory", **at("main.cu", 6, "cudaMalloc(&p, n)"))
BAD_VALUE = report("cudaErrorInvalidValue", 1, "bad_argument", **at("main.cu", 8, "cudaMemset(p, 0, n)"))
REMOTE = report("ncclRemoteError", 6, "execution", library="NCCL", **at("main.cu", 40, "ncclAllReduce(a, b)"))
SURFACED = report("cudaErrorIllegalAddress", 700, "context_fatal", context_fault=700, **at("main.cu", 30, "sync()"))
PREVIEW = report("CUCHECK_ERROR_GPU_FAULT", 10, "execution", origin="fault", library="libcucheck")
FAULT = SURFACED | {"origin": "kernel", "kernel": "weigh(float*)", **at("solver.cu", 5, "")}
FAULT |= {"causes": ["a thread read past a buffer"], "hints": ["check the index"]}
HANG = report("CUCHECK_ERROR_HANG", 9, "execution", origin="fault", library="libcucheck", causes=["nothing finished"])
NCCL_HANG = HANG | {"notes": [{"label": "pending", "text": "ncclDevKernel_AllReduce<<<1, 64>>>", "backtrace": []}]}
KERNEL_HANG = HANG | {"origin": "kernel", "kernel": "spin()", **at("spin.cu", 3, "")}
IN_SYNC = {"function": "cudaStreamSynchronize", "seconds": 30}


def failed_allocation(time: float) -> Fields:
    fields = {"function": "cuMemAlloc", "code": 2, "name": "CUDA_ERROR_OUT_OF_MEMORY", "bytes": 2 << 30}
    return {**fields, "time": stamp(time), "backtrace": script(12)}


class Process:
    """Each method writes its lines at once, and returns the process."""

    def __init__(self, rank: int | None, size: int | None, start: float | None = 0, **fields: Any) -> None:
        """With no `start`, it only makes reports."""
        place: Fields = {"host": f"node{(rank or 0) // 2}", "pid": 100 + (rank or 0), "rank": rank} | fields
        self.identity = {key: value for key, value in place.items() if value is not None}
        self.path = f"logs/{place['host']}-{place['pid']}"
        self.common = {"command": "python train.py", **({"ranks": size} if size else {}), **self.identity}
        os.makedirs("logs", exist_ok=True)
        if start is not None:
            self.common["started"] = stamp(start)
            self.write({"event": "start", "time": stamp(start), **self.common})

    def write(self, line: Fields, ending: str = ".jsonl") -> "Process":
        with open(self.path + ending, "a", encoding="utf-8") as log:
            log.write(json.dumps({"version": 1, **line}, separators=(",", ":")) + "\n")
        return self

    def report(self, time: float, content: Fields, **fields: Any) -> "Process":
        return self.write({**content, "time": stamp(time), **self.identity, **fields})

    def state(self, time: float, reason: str, idle: float, *groups: Fields, **fields: Any) -> "Process":
        lines = sorted({each["stack"] for one in groups for each in one["operations"]})
        listed = [
            one | {"operations": [each | {"stack": lines.index(each["stack"])} for each in one["operations"]]}
            for one in groups
        ]
        event = {"event": "state", "time": stamp(time), **self.common, "reason": reason, "idle_s": idle}
        event |= {"uses_cuda": True, "device": self.identity.get("rank", 0) % 2, "device_name": "Fake GPU"}
        event |= {"groups": listed, "stacks": [script(line) for line in lines]}
        event |= {"signal": TERM} if reason == "signal" else {}
        return self.write(event | fields, ".stalled.jsonl" if reason == "stalled" else ".jsonl")

    def end(self, time: float, **fields: Any) -> "Process":
        return self.write({"event": "end", "time": stamp(time), **self.common, **fields})

    def exit(self, time: float, status: int, *groups: Fields, idle: float = 0, **fields: Any) -> "Process":
        return self.state(time, "ended", idle, *groups, **fields).end(time, exit_status=status)

    def die(self, time: float, signal: int, *groups: Fields, idle: float = 0, **fields: Any) -> "Process":
        return self.state(time, "ended", idle, *groups, **fields).end(time, signal=signal)

    def cancel(self, time: float, idle: float, *groups: Fields, **fields: Any) -> "Process":
        return self.state(time, "signal", idle, *groups, **fields).end(time + 0.3, signal=TERM, asked_to_end=TERM)

    def dismiss(self) -> "Process":
        return self.write({"event": "dismissed", "time": stamp(200), **self.common})

    def stall(self, *groups: Fields, **fields: Any) -> "Process":
        return self.state(100, "stalled", 30, *groups, **fields)


def job(size: int, ranks: Iterable[int] | None = None, start: float | None = 0, **fields: Any) -> dict[int, Process]:
    return {rank: Process(rank, size, start, **fields) for rank in (range(size) if ranks is None else ranks)}
