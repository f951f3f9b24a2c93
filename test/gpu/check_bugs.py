"""check_bugs.py MODE [CASE...]: each case of that mode's program gets its report, ROUNDS (1) times.

What is expected is a list of "part: text". The part is `cause`, `hint` or a note's label, and "!"
before it forbids the text. A text of "@label" is the source line with that label, first in the
note's stack, or in the report's own for the part `stack`; for `first`, it is the report's line.
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

FREED = ["cause: that had been freed", "allocated: @allocated", "freed: @freed"]
LAUNCHED = "launched: @launched"
STALE_COPY = ["suspect: @copy_replayed", "hint: that had been freed", "!cause: freed"]
KERNELS: dict[str, list[str]] = {
    "host_heap": [
        "cause: read 4 bytes through argument 2, which is host memory, on the heap",
        LAUNCHED,
        "pointer: @allocated",
    ],
    "host_stack": ["cause: host memory, on the stack", "hint: cudaMalloc", LAUNCHED],
    "variable_by_name": ["cause: host memory", "hint: cudaGetSymbolAddress"],
    "variable_overrun": ["cause: device variable", "!hint: never have been set"],
    "null_pointer": ["cause: argument 2, which is null", "!hint: had failed", LAUNCHED],
    "failed_allocation": ["cause: argument 2, which is null", "hint: an allocation had failed", "failed: @allocated"],
    "read_after_free": [*FREED, LAUNCHED, "launched: weigh<<<1, 256>>>(0x"],
    "write_after_free": [*FREED, "cause: wrote 4 bytes through argument 1"],
    "pool_after_free": ["cause: stream-ordered buffer of 2 GiB that had been freed"],
    "after_unmap": ["cause: mapped range of 2 MiB that had been unmapped"],
    "after_reset": ["cause: lost to a reset", "reset: "],
    "past_the_end": ["cause: wrote 4 bytes", "cause: argument 1", "hint: room for 536870912", "allocated: @allocated"],
    "one_too_far": [
        "cause: thread (0,0,0) of block (0,0,0) read 4 bytes",
        "cause: just past the end of a device buffer of 2 GiB, which argument 2",
    ],
    "bad_index": ["cause: argument 2", "hint: room for 64", "!cause: argument 3"],
    "bad_atomic": ["cause: atomic update", "cause: argument 1"],
    "index_overflow": ["hint: a 32-bit index overflows", "launched: 299999, 8192)"],
    "misaligned": ["cause: read 16 bytes", "cause: argument 2", "hint: cast to a wider type"],
    "in_a_struct": [*FREED, "cause: the word at byte 8 of argument 2"],
    "without_types": [*FREED, "cause: argument 2"],
    "in_memory": ["hint: a pointer that the kernel read from memory", "!cause: argument 1"],
    "late_in_memory": [*FREED, "cause: the driver saw a write", "hint: free it only after its last use"],
    "late_null_in_memory": ["cause: that address is null", "hint: a pointer that the kernel read from memory"],
    "like_a_stale_pointer": [
        "cause: the driver saw a write",
        "hint: an index may have gone astray",
        "!hint: free it only",
    ],
    "carved_too_far": [
        "hint: 4 MiB past the end of a device buffer of 2 GiB",
        "nearest: @allocated",
        "!cause: past the end",
    ],
    "like_an_overshoot": ["cause: in no buffer", "!hint: past the end"],
    "no_shared_memory": ["cause: of shared memory", "hint: the launch's third parameter"],
    "little_shared_memory": ["hint: asked for 1024 bytes of dynamic shared memory"],
    "deep_recursion": [
        "cause: overflowed its stack, whose limit is 1024 bytes",
        "hint: cudaDeviceSetLimit(cudaLimitStackSize",
    ],
    "device_heap": ["hint: heap of 8 MiB", "hint: cudaLimitMallocHeapSize"],
    "cublas": [*FREED, "launched: @gemm", "!hint: pointer mode"],
    "cublas_pointer_mode": ["cause: host memory, on the stack", "hint: pointer mode", "launched: @gemm"],
    "graph_copy": [*STALE_COPY, "suspect: memcpy(0x", "captured: @copied"],
    "graph_memset": [*STALE_COPY, "suspect: memset(0x", "captured: @set"],
    "graph": ["cause: that had been freed", "launched: @replayed", "captured: @launched"],
    "updated_graph": ["cause: argument 2, which is null", "launched: @replayed", "captured: @launched"],
    "graph_by_hand": [*FREED, "launched: in a graph"],
    "one_of_many": [*FREED, LAUNCHED],
    "wrapped": [*FREED, LAUNCHED],
    "finished_streams": ["launched: fill<<<1, 32>>>"],
    "like_a_pointer": ["cause: argument 1", "!cause: freed", "!hint: freed", "!pointer: argument 2"],
    "like_a_null": ["cause: argument 1", "!cause: null", "!hint: null", "pointer: argument 3 is null"],
    "like_a_use_after_free": ["cause: argument 1", "!cause: freed", "!hint: free", "pointer: @freed"],
    "like_an_overflow": ["cause: of local memory", "!cause: overflowed"],
}
SUSPECTS: dict[str, list[str]] = {
    "host_heap": ["hint: argument 2 is host memory, on the heap", "suspect: @launched", "!cause: host"],
    "failed_allocation": ["hint: an allocation had failed", "failed: @allocated"],
    "write_after_free": ["hint: that had been freed", "freed: @freed", "!cause: freed"],
    "cublas": ["suspect: @gemm", "freed: @freed"],
    "graph": ["suspect: @replayed", "captured: @launched", "hint: that had been freed"],
    "graph_copy": [*STALE_COPY, "captured: @copied"],
    "like_a_bad_copy": ["suspect: fill<<<", "!suspect: memcpy", "!hint: freed", "!hint: host memory"],
    "one_of_many": ["suspect: @launched", "!hint: wrapped"],
    "wrapped": ["suspect: @launched", "hint: the record has wrapped"],
    "finished_streams": ["cause: 1 launch was not known", "!suspect: healthy"],
    "like_a_pointer": ["suspect: with_seed", "!hint: freed"],
}
NOT_FREED = ["!cause: freed", "!hint: free it only", "!freed: "]
OWN_BUFFER = [*NOT_FREED, "cause: a stream-ordered buffer of 4096 bytes", "hint: room for 1024", "!hint: freed"]
ITS_END = [*NOT_FREED, "!cause: 1024 bytes", "hint: argument 1 is just past the end of a device buffer of 4096 bytes"]
BEFORE_IT = [
    *NOT_FREED,
    "!cause: buffer",
    "hint: argument 1 is 4 bytes before the start of a device buffer of 4096 bytes",
]
DOUBTS: dict[str, list[str]] = {
    "end_of_one_start_of_freed": ITS_END,
    "end_of_one_start_of_live": ITS_END,
    "one_before_in_freed": BEFORE_IT,
    "one_before_in_live": BEFORE_IT,
    "one_before_in_padding": BEFORE_IT,
    "start_beside_another": ["cause: a device buffer of 1024 bytes", "hint: room for 256", "!hint: may belong"],
    "dropped_launch": [*OWN_BUFFER, "hint: the record has wrapped"],
    "conditional_node": OWN_BUFFER,
    "changed_node": OWN_BUFFER,
    "changed_node_that_ends": [*NOT_FREED, "!launched: "],
    "graph_memory": ["!cause: of 2 MiB"],
    "reused_address": [*NOT_FREED, "!cause: buffer of", "hint: a stream-ordered buffer of 4096 bytes, or"],
    "reused_alike": OWN_BUFFER,
    "later_buffer": [*NOT_FREED, "!cause: thread (0,0,0)"],
    "device_heap": NOT_FREED[:2],
    "no_access": ["hint: call cuMemSetAccess", "!hint: out of bounds"],
    "all_freed": ["cause: of a device buffer of 64 MiB that had been freed"],
    "used_before_and_after": ["cause: of a device buffer of 64 MiB that had been freed"],
    "unused_null": ["!cause: null", "!hint: null", "hint: the address may come from argument 2"],
    "offset_in_struct": ["cause: null plus 4096 bytes", "!cause: argument 1", "!hint: argument 1"],
}
BYSTANDERS: dict[str, list[str]] = {
    "bystander_of_assert": ["!hint: host memory", "cause: the assertion `"],
    "bystander_of_overrun": [
        "!hint: host memory",
        "hint: in the launch of store, argument 1",
        "hint: just past the end",
    ],
    "bystander_of_misalignment": ["!hint: host memory", "hint: copy_wide, argument 2 is no multiple of 16"],
    "end_of_one_start_of_freed": ["!hint: freed"],
    "one_before_in_freed": ["!hint: freed"],
}
SLACK_USERS: dict[str, list[str]] = {
    "one_writer": ["first: @writer", "!suspect: read_first"],
    "two_writers": ["first: @allocated", "suspect: @writer", "suspect: negate_first", "!suspect: read_first"],
    "index_from_slack": [
        "hint: the guard's own pattern",
        "hint: argument 3 (a device buffer of 100 bytes): --guard=exact",
        "!hint: room for",
    ],
    "index_from_its_buffer": ["!hint: pattern", "hint: room for 1000"],
}
CALLS: dict[str, list[str]] = {
    "freed_twice": [*FREED, "cause: freed twice", "call: cuMemFree(0x"],
    "freed_inside": ["cause: not the start of a buffer: it is 256 bytes into", "allocated: @allocated"],
    "freed_from_malloc": ["cause: host memory, on the heap"],
    "freed_from_stack": ["cause: host memory, on the stack"],
    "freed_pinned": ["hint: goes to cudaFreeHost"],
    "freed_as_pinned": ["hint: goes to cudaFree,"],
    "freed_after_reset": ["cause: lost to a reset", "!cause: twice"],
    "freed_twice_async": ["cause: freed twice"],
    "freed_twice_managed": ["cause: freed twice", "cause: managed buffer of 64 bytes"],
    "freed_inside_rows": ["cause: 512 bytes into a device buffer of 2048 bytes"],
    "freed_registered": ["hint: goes to cudaHostUnregister"],
    "copy_swapped": ["cause: wrong way round", "hint: pass cudaMemcpyDeviceToHost"],
    "copy_swapped_back": ["cause: wrong way round", "hint: pass cudaMemcpyHostToDevice"],
    "copy_too_long": ["cause: goes 96 bytes past its end"],
    "copy_after_free": FREED,
    "copy_to_null": ["cause: destination is null", "hint: an allocation had failed"],
    "copy_negative": ["cause: the size is -1000"],
    "copy_rows_swapped": ["cause: wrong way round"],
    "set_too_long": ["cause: goes 12288 bytes past its end"],
    "set_host": ["cause: should be device memory"],
    "negative_size": ["cause: the size is -1000"],
    "leak": [
        "cause: asked for 1 GiB",
        "cause: this process holds",
        "holder: @leaked",
        "hint: looks like a leak",
        "!hint: keeps back",
    ],
    "all_that_is_free": ["hint: ask for less than cudaMemGetInfo gives", "!cause: keeps back"],
    "full_for_cublas": ["holder: @allocated", "!hint: leak"],
    "local_memory": ["cause: 262144 bytes of local memory"],
    "registers": ["cause: registers a thread", "cause: asked for 1024", "hint: __launch_bounds__(1024)"],
    "shared_without_opt_in": ["cause: the kernel's limit is 49152", "hint: cudaFuncSetAttribute"],
    "shared_past_the_gpu": ["cause: gives a block at most", "!hint: cudaFuncSetAttribute"],
    "opt_in_past_the_gpu": ["cause: asked for 524288 bytes", "cause: gives a block at most"],
    "stream_waited": ["cause: a stream that had been destroyed", "destroyed: @destroyed"],
    "stream_launched": ["cause: a stream that had been destroyed", "destroyed: @destroyed"],
    "stream_destroyed_twice": ["cause: a stream that had been destroyed"],
    "stream_after_reset": ["cause: a stream that had been lost to a reset"],
    "graph_launched": [
        "cause: an executable graph that had been destroyed",
        "destroyed: @graph_destroyed",
        "call: cuGraphLaunch(0x",
    ],
    "like_a_destroyed_graph": ["cause: a stream that had been destroyed", "!cause: graph that"],
    "event_destroyed": ["cause: an event that had been destroyed", "created: @created"],
    "event_without_timing": ["cause: second event was created with cudaEventDisableTiming", "created: @created"],
    "event_unrecorded": ["cause: first event has never been given to cudaEventRecord", "!cause: Timing"],
    "capture_of_another_thread": ["cause: another thread", "capture: @capturing"],
    "capture_of_this_thread": ["cause: this thread is capturing", "!cause: another thread"],
    "capture_broken": ["hint: a cuCtxSynchronize was refused", "capture: @capturing"],
    "other_context": ["cause: the event belongs to context", "context: @context"],
    "own_ipc_handle": ["hint: open the handle in another process"],
    "stored_status": ["hint: freed twice", "!cause: freed twice"],
    "like_a_double_free": ["!cause: freed", "!hint: freed twice"],
    "like_a_swapped_copy": ["cause: should be device memory", "!cause: wrong way"],
    "like_a_negative_size": ["cause: asked for 1048576 GiB", "!cause: negative"],
    "like_too_many_registers": ["!cause: registers"],
    "touch_device_memory": [
        "cause: 8 bytes into a device buffer of 4096 bytes",
        "stack: @touched",
        "allocated: @allocated",
    ],
    "touch_freed_pinned": ["cause: pinned host buffer of 4096 bytes that had been freed"],
}
READ = ["stack: @read", "allocated: @allocated"]
WROTE = ["stack: @wrote", "allocated: @allocated", LAUNCHED]
SLACK = [
    "cause: 4 bytes changed past the end of a device buffer of 4000 bytes, at offsets 4000 to 4003",
    "suspect: @launched",
]
GUARD: dict[str, list[str]] = {
    "read_1_past": [
        *READ,
        "cause: read",
        "cause: just past the end of a device buffer of 4096 bytes, which argument 2",
    ],
    "read_1_kib_past": [*READ, "cause: end of a device buffer of 4000 bytes, which argument 2"],
    "read_1_mib_past": [*READ, "cause: past the end of a device buffer of 4000 bytes, which argument 2"],
    "write_1_past": [*WROTE, "cause: just past the end of a device buffer of 4096 bytes, which argument 1"],
    "write_1_kib_past": [*WROTE, "cause: end of a device buffer of 4000 bytes, which argument 1"],
    "write_1_mib_past": [*WROTE, "cause: past the end of a device buffer of 4000 bytes, which argument 1"],
    "write_slack": [*SLACK, "allocated: @allocated", "found: @freed", "!cause: before"],
    "write_slack_and_exit": [*SLACK, "found: at the end"],
    "write_slack_and_reset": SLACK,
    "write_ordered_slack": ["cause: past the end of a stream-ordered buffer", "found: @freed_in_order"],
    "write_slack_after_many": ["cause: past the end of a stream-ordered buffer", "!possibly: allocated"],
    "write_freed_after_many": ["cause: that had been freed", "freed: @freed_in_order"],
    "write_reused_slack": ["cause: at offsets 4092 to 4095"],
    "write_before": [
        "cause: before the start of a device buffer of 4000 bytes, at offsets -4 to -1",
        "suspect: @launched",
        "!cause: past",
    ],
    "write_1_mib_before": ["cause: at offsets -1048576 to -1048573"],
    "write_before_large": [*WROTE, "cause: before the start of a device buffer of 16 MiB"],
    "write_after_a_reset": ["cause: just past the end of a device buffer of 4096 bytes"],
    "write_past_rows": ["cause: just past the end of a device buffer of 4096 bytes"],
    "write_past_ordered": ["cause: just past the end of a stream-ordered buffer of 4096 bytes"],
    "write_past_shared": ["stack: @wrote"],
    "read_freed_small": [*READ, *FREED],
    "write_freed_large": [*WROTE, *FREED],
    "write_freed_ordered": [
        "stack: @wrote",
        "cause: stream-ordered buffer of 4000 bytes that had been freed",
        "freed: @freed_in_order",
    ],
    "freed_on_another_stream": ["cause: that had been freed", "hint: freed after the launch", "!hint: index"],
    "like_a_use_after_free": ["cause: just past the end", "!cause: freed", "!hint: freed"],
    "cublas_reads_past": [
        "cause: past the end of a device buffer of 260096 bytes",
        "allocated: @allocated",
        "launched: @gemm",
    ],
    "cublas_writes_past": [
        "cause: past the end of a device buffer of 260096 bytes",
        "allocated: @allocated",
        "launched: @gemm",
    ],
    "cublas_reads_freed": [*FREED, "launched: @gemm"],
}
EXACT: dict[str, list[str]] = {
    "read_slack": [*READ, "cause: just past the end of a device buffer of 4000 bytes"],
    "write_slack": [*WROTE, "cause: just past the end of a device buffer of 4000 bytes"],
    "write_byte_before": [
        "cause: 1 byte changed before the start of a device buffer of 1001 bytes, at offsets -1 to -1"
    ],
    "wide_read": ["hint: use --guard, or make that buffer's size a multiple of 16"],
    "like_a_moved_buffer": ["!cause: --guard", "!hint: --guard"],
}
SPINS = ["warps: 192 threads in 6 warps running", "warps: @spins"]
HANGS: dict[str, list[str]] = {
    "spin_on_a_flag": [*SPINS, LAUNCHED, "waiting: @waits", "!pending: work_for"],
    "barrier_deadlock": [
        "warps: 128 threads in 4 warps running",
        "warps: @misses",
        "warps: 128 threads in 4 warps at a barrier",
    ],
    "value_never_written": [
        "pending: a wait for the value 7",
        "pending: @awaits",
        "cause: shows no running kernel",
        "!pending: work_for",
    ],
    "stuck_callback": ["pending: a host function", "pending: @queued", "waiting: @waits"],
}
WAITS: dict[str, list[str]] = {
    "polled": [*SPINS, "waiting: polling", "waiting: @polls"],
    "in_a_copy": SPINS,
    "in_a_first_launch": SPINS,
    "in_a_load": ["waiting: in cuModuleLoadData", "hint: CUDA_MODULE_LOADING=EAGER"],
    "in_a_free": [*SPINS, "!hint: several contexts"],
    "in_a_second_context": ["pending: @launched", "hint: several contexts"],
    "in_a_full_queue": [*SPINS, "!hint: EAGER"],
    "in_a_reset": SPINS,
    "in_a_graph": [*SPINS, "captured: @launched"],
    "in_a_blocking_launch": [*SPINS, LAUNCHED],
    "after_a_reset": [*SPINS, LAUNCHED],
    "beside_a_heartbeat": ["launched: spin<<<3, 64>>>"],
    "like_a_barrier": ["warps: 128 threads in 4 warps running", "!warps: barrier", "!hint: barrier"],
    "whole_gpu": ["warps: @spins", "hint: of its 4194304 threads were on the GPU"],
}
FILL_THE_GPU = ("whole_gpu", "leak", "all_that_is_free", "full_for_cublas", "local_memory")
MODES: dict[str, tuple[list[str], dict[str, list[str]]]] = {
    "kernels": (["cucheck", "run", "kernel_bugs"], KERNELS),
    "suspects": (["cucheck", "run", "--no-dump", "kernel_bugs"], SUSPECTS),
    "doubts": (["cucheck", "run", "doubt_cases"], DOUBTS),
    "bystanders": (["cucheck", "run", "--no-dump", "doubt_cases"], BYSTANDERS),
    "slack": (["cucheck", "run", "--guard", "doubt_cases"], SLACK_USERS),
    "calls": (["env", "CUCHECK_RECORD=1", "call_bugs"], CALLS),
    "guard": (["cucheck", "run", "--guard", "guarded"], GUARD),
    "exact": (["cucheck", "run", "--guard=exact", "guarded"], EXACT),
    "hangs": (["cucheck", "run", "--hang", "1", "hangs"], HANGS),
    "waits": (["cucheck", "run", "--hang", "1", "hangs"], WAITS),
}
COMMAND, CASES = MODES[sys.argv[1]]
SOURCE = Path(__file__).with_name(COMMAND[-1] + ".cu").read_text().split("\n")


def holds(report: dict[str, Any], part: str, text: str) -> bool:
    notes = [report] if part == "stack" else [note for note in report.get("notes", []) if note["label"] == part]
    if text.startswith("@"):
        line = next(i for i, words in enumerate(SOURCE, 1) if words.endswith("line: " + text[1:]))
        if part == "first":
            return bool(report.get("line") == line)
        return [frame["line"] for note in notes for frame in note["backtrace"] if frame["file"]][:1] == [line]
    texts = report.get(part + "s") or [note["text"] for note in notes]
    return any(text in each.partition(", run: ")[0] for each in texts)  # a command has the case's name


def problems(case: str) -> str:
    done = subprocess.run(
        ["timeout", "60", *COMMAND, case],
        env=os.environ | {"CUCHECK_FORMAT": "json"},
        capture_output=True,
        text=True,
        check=False,
    )
    lines = [line for line in done.stderr.split("\n") if "a second report follows" not in line]
    found = [json.loads(line) for line in lines if line.startswith("{")]
    reports = [each for each in found if each["origin"] != "summary"]
    wrong = [] if len(reports) == 1 and done.returncode != 0 else ["one report and a failing status"]
    if sys.argv[1] == "suspects" and (done.returncode, done.stdout) != (9, "status 700\n"):
        wrong.append("the end that it has unwatched")
    for wanted in CASES[case] if reports else []:
        part, text = wanted.lstrip("!").split(": ", 1)
        if holds(reports[0], part, text) == wanted.startswith("!"):
            wrong.append(wanted)
    return f"{case} lacks {wrong}, with status {done.returncode}:\n{done.stdout}{done.stderr[:2500]}\n" if wrong else ""


def passes(case: str) -> bool:
    found = problems(case)
    print(found or f"{case} passes", flush=True)
    return not found


CHOSEN = sys.argv[2:] or list(CASES)
with ThreadPoolExecutor(4) as pool:
    results = list(
        pool.map(passes, [case for case in CHOSEN if case not in FILL_THE_GPU] * int(os.environ.get("ROUNDS", "1")))
    )
results += [passes(case) for case in CHOSEN if case in FILL_THE_GPU]
sys.exit(0 if results and all(results) else 1)
