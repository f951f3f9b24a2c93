"""arrays.py CASE...: PyTorch and CuPy with their caches on. Each case is a child, so they share one import."""

import contextlib
import ctypes
import os
import signal
import sys
import threading
import time
from collections.abc import Callable

import cupy
import numpy as np
import torch
from torch import nn

MIB = 1 << 20
FAR = 1 << 36
PUT = cupy.RawKernel(
    'extern "C" __global__ void put(float *values, long long at, float *other) { values[at] = *other; }', "put"
)


def put(address: int, at: int, other: int) -> None:
    with cupy.cuda.Stream.from_external(torch.cuda.current_stream()):
        PUT((1,), (1,), (np.uint64(address), np.int64(at), np.uint64(other)))


def cap(mib: int) -> None:
    torch.cuda.set_per_process_memory_fraction(mib * MIB / torch.cuda.mem_get_info()[1])


def floats(mib: int) -> torch.Tensor:
    return torch.ones(mib * MIB // 4, device="cuda")


def overrun() -> None:
    other = torch.ones(7, device="cuda")  # line: other
    values = torch.ones(100, device="cuda")  # line: values
    put(values.data_ptr() + 40, FAR, other.data_ptr())
    torch.cuda.synchronize()


def freed_while_queued() -> None:
    side = torch.cuda.Stream()
    other = torch.ones(7, device="cuda")
    values = torch.ones(100, device="cuda")  # line: queued
    put(values.data_ptr(), 0, other.data_ptr())
    with torch.cuda.stream(side):
        torch.cuda._sleep(500_000_000)
        put(values.data_ptr(), FAR, other.data_ptr())
    other.record_stream(side)
    del values, other
    successor = torch.empty(120, device="cuda")
    torch.cuda.synchronize(successor.device)


def freed_but_cached() -> None:
    other = torch.ones(7, device="cuda")
    address = torch.ones(100, device="cuda").data_ptr()
    put(address, FAR, other.data_ptr())
    torch.cuda.synchronize()


def freed_and_released() -> None:
    other = torch.ones(7, device="cuda")
    values = torch.ones(8 * MIB, device="cuda")  # line: released values
    address = values.data_ptr()
    del values  # line: del
    torch.cuda.empty_cache()  # line: empty_cache
    put(address, 0, other.data_ptr())
    torch.cuda.synchronize()


def stale_graph() -> None:
    other = torch.ones(7, device="cuda")
    values = torch.ones(8 * MIB, device="cuda")  # line: captured values
    put(values.data_ptr(), 0, other.data_ptr())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        put(values.data_ptr(), 0, other.data_ptr())
    values = torch.ones(8 * MIB, device="cuda")  # line: replaced
    torch.cuda.empty_cache()
    graph.replay()
    torch.cuda.synchronize()


def overrun_in_private_pool() -> None:
    other = torch.ones(7, device="cuda")
    put(other.data_ptr(), 0, other.data_ptr())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        torch.ones(90, device="cuda")
        temporary = torch.ones(100, device="cuda")  # line: temporary
        put(temporary.data_ptr(), FAR, other.data_ptr())
        del temporary
        torch.ones(110, device="cuda")
    graph.replay()
    torch.cuda.synchronize()


def bad_index_in_managed_graph() -> None:
    embedding = nn.Embedding(100, 64).cuda()
    look_up = torch.compile(lambda ids: embedding(ids + 1).relu(), backend="cudagraphs")
    with torch.no_grad():
        for value in (0, 1, 2, 3, 100):
            look_up(torch.full((32,), value, device="cuda")).sum().item()


def cupy_overrun() -> None:
    def work() -> None:
        other = cupy.ones(7, cupy.float32)
        values = cupy.ones(100, cupy.float32)  # line: cupy values
        PUT((1,), (1,), (values, np.int64(FAR), other))
        cupy.cuda.Device().synchronize()

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()


def touched_by_host() -> None:
    values = [torch.ones(7, device="cuda"), torch.ones(100, device="cuda")]
    ctypes.string_at(values[1].data_ptr(), 4)


def leak() -> None:
    cap(512)
    model = nn.Sequential(nn.Linear(512, 2048), nn.ReLU(), nn.Linear(2048, 512)).cuda()
    total = torch.zeros((), device="cuda")
    for _ in range(1000):
        total = total + model(torch.randn(1024, 512, device="cuda")).square().mean()  # line: leak


def leak_then_killed() -> None:
    with contextlib.suppress(torch.OutOfMemoryError):
        leak()
    os.kill(os.getpid(), signal.SIGKILL)


def leak_then_idle() -> None:
    with contextlib.suppress(torch.OutOfMemoryError):
        leak()
    time.sleep(5)
    floats(1)


def leak_then_cleanup() -> None:
    try:
        leak()
    finally:
        torch.ones(1, device="cuda")


class Deep(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layer = nn.Linear(512, 512)

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        for _ in range(200):
            values = self.layer(values).tanh()  # line: deep
        return values


def deep_model() -> None:
    cap(512)
    Deep().cuda()(torch.ones(4096, 512, device="cuda"))


def optimiser_state() -> None:
    cap(512)
    model = nn.Sequential(*[nn.Linear(1024, 1024) for _ in range(40)]).cuda()
    model(torch.ones(1, 1024, device="cuda")).sum().backward()
    torch.optim.AdamW(model.parameters()).step()


def gradients() -> None:
    cap(512)
    torch.ones(100 * MIB, device="cuda", requires_grad=True)[:4].sum().backward()  # line: gradients


def fragments() -> None:
    cap(700)
    survivors = []
    for _ in range(10):
        floats(64)
        survivors.append(torch.ones(MIB // 2, device="cuda"))  # line: survivor
        survivors.append(floats(62))
    del survivors[1::2]
    floats(200)


def too_large() -> None:
    torch.empty(1 << 40, device="cuda")  # line: too large


def cupy_leak() -> None:
    cupy.get_default_memory_pool().set_limit(256 * MIB)
    results = []
    for step in range(1000):
        results.append(cupy.ones(MIB) * step)  # line: cupy leak


def cache_retries() -> None:
    half = torch.cuda.mem_get_info()[0] * 11 // 20
    torch.empty(half, dtype=torch.uint8, device="cuda")
    torch.empty(half + 64 * MIB, dtype=torch.uint8, device="cuda")
    assert torch.cuda.memory_stats()["num_alloc_retries"] > 0


def driver_refuses_once() -> None:
    for size in (1 << 40, 1):
        with contextlib.suppress(torch.OutOfMemoryError):
            torch.empty(size, device="cuda")
    with contextlib.suppress(MemoryError):
        cupy.empty(1 << 40)
    floats(1)


def cudnn_retries() -> None:
    images = torch.ones(64, 64, 128, 128, device="cuda")
    convolution = nn.Conv2d(64, 64, 3, padding=1).cuda()
    cap(600)
    with torch.no_grad():
        convolution(images).sum().item()
    assert torch.cuda.memory_stats()["num_ooms"] > 0


def program_retries() -> None:
    cap(256)
    for mib in (1024, 512, 128):
        with contextlib.suppress(torch.OutOfMemoryError):
            floats(mib)
    assert torch.cuda.memory_stats()["num_ooms"] == 2
    sys.exit(3)


def cupy_retries() -> None:
    cupy.get_default_memory_pool().set_limit(256 * MIB)
    for mib in (200, 220, 240):
        cupy.ones(mib * MIB, cupy.uint8)


def run_in_children(cases: list[str]) -> Callable[[], None] | None:
    """Returns the case in a child. The parent prints each child's case, process and status."""
    at_once = int(os.environ.get("AT_ONCE", "4"))
    children: dict[int, str] = {}
    while cases or children:
        if cases and len(children) < at_once:
            name = cases.pop(0)
            if not (pid := os.fork()):
                case: Callable[[], None] = globals()[name]
                return case
            children[pid] = name
        else:
            pid, status = os.wait()
            print("case", children.pop(pid), pid, os.waitstatus_to_exitcode(status), flush=True)
    return None


if case := run_in_children(sys.argv[1:]):
    case()
