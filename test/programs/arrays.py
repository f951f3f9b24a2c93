"""arrays.py CASE: mistakes with the arrays of fake frameworks. `# line: NAME` marks what a test looks for."""

import collections
import contextlib
import ctypes
import importlib
import os
import sys
import time
from collections.abc import Callable

from framework import MIB, Tensor, cache, capture, driver, fake, launch, make_state, set_limit

SUMS, TABLE = 0x7F0BA9E00000, 0x7F0B7C000000  # as in the dump, whose kernel reads at 256 MiB into the second


def place_segment(address: int, mib: int) -> None:
    fake.next_address = address
    Tensor(mib * MIB)  # line: segment


def launch_as_in_dump() -> None:
    launch(SUMS, TABLE, 1 << 26)


def fault(work: Callable[[], None] = launch_as_in_dump, meanwhile: Callable[[], object] = int) -> None:
    fake.next_launch_faults = True
    work()
    meanwhile()
    driver.cuCtxSynchronize()


def make_operands() -> list[Tensor]:
    place_segment(TABLE, 256)
    table = Tensor(400)  # line: table
    rest = Tensor(256 * MIB - 512)
    place_segment(SUMS, 2)
    return [Tensor(1000), table, rest]  # line: sums


def overrun() -> None:
    operands = make_operands()
    fault()
    print(len(operands), "profiled", ctypes.CDLL("libc10.so").count_usage_reports())


def freed_while_queued() -> None:
    operands = make_operands()

    def replace() -> None:
        operands.clear()
        operands.append(Tensor(77))

    fault(meanwhile=replace)


def freed_but_cached() -> None:
    make_operands()
    fault()


def stale_graph() -> None:
    operands = make_operands()
    replay = capture(launch_as_in_dump)
    del operands[1:]  # line: stale
    cache.empty_cache()  # line: empty_cache
    fault(replay)


def temporary_of_graph() -> None:
    operands = make_operands()
    del operands[1]

    def work() -> None:
        Tensor(100)
        temporary = Tensor(200)  # line: temporary
        launch_as_in_dump()
        del temporary
        Tensor(300)

    fault(capture(work))


def reused_by_managed_graph() -> None:
    manager = compile("lambda make: make()", "/site-packages/torch/_inductor/cudagraph_trees.py", "eval")
    eval(manager)(make_operands)
    fault()


def step(kept: Callable[[Tensor], None]) -> None:
    batch = Tensor(MIB)
    kept(Tensor(2 * MIB))  # line: result
    launch(batch.address, 0, 0)


def leak() -> None:
    set_limit(40)
    history: list[Tensor] = []
    while True:
        step(history.append)


def leak_to_the_full() -> None:
    fake.free_bytes = 41 * MIB
    history: list[Tensor] = []
    while True:
        step(history.append)


def window() -> None:
    set_limit(40)
    recent: collections.deque[Tensor] = collections.deque(maxlen=15)
    for _ in range(50):
        step(recent.append)
    Tensor(20 * MIB)


def forward() -> list[Tensor]:
    return [Tensor(2 * MIB) for _ in range(50)]  # line: layer


def deep_model() -> None:
    set_limit(40)
    forward()


def optimiser_state() -> None:
    set_limit(40)
    make_state(50)  # line: state


def make_fragments() -> list[Tensor]:
    set_limit(100)
    tensors = []
    for _ in range(10):
        Tensor(10 * MIB)
        tensors.append(Tensor(1024))  # line: survivor
        tensors.append(Tensor(10 * MIB - 1024))
    return tensors[::2]


def fragments() -> None:
    survivors = make_fragments()
    survivors.append(Tensor(20 * MIB))


def too_large() -> None:
    survivors = make_fragments()
    survivors.append(Tensor(1 << 40))


def beside_the_cache() -> None:
    fake.free_bytes = 100 * MIB
    kept = Tensor(20 * MIB)  # line: kept
    Tensor(60 * MIB)
    driver.cuMemAlloc_v2(ctypes.byref(ctypes.c_uint64()), ctypes.c_uint64(30 * MIB))
    del kept


def cache_retries() -> None:
    fake.free_bytes = 100 * MIB
    Tensor(60 * MIB)
    Tensor(70 * MIB)


def program_retries() -> None:
    set_limit(40)
    for mib in (160, 80, 40):
        with contextlib.suppress(MemoryError):
            Tensor(mib * MIB)
    sys.exit(3)


def catch_leak() -> None:
    with contextlib.suppress(MemoryError):
        leak()


def goes_on() -> None:
    catch_leak()
    launch(0, 0, 0)


def cleans_up() -> None:
    goes_on()
    sys.exit(1)


def fails_much_later() -> None:
    catch_leak()
    for _ in range(2000):
        launch(0, 0, 0)
    sys.exit(1)


def ends_abruptly() -> None:
    catch_leak()
    os._exit(1)


def idles() -> None:
    catch_leak()
    deadline = time.monotonic() + 30
    while not os.path.getsize("output") and time.monotonic() < deadline:
        time.sleep(0.2)
    launch(0, 0, 0)


def cupy_allocator() -> Callable[[object], object]:
    memory = importlib.import_module("cupy.cuda.memory")
    allocate: Callable[[object], object] = memory.MemoryPool().malloc
    importlib.import_module("cupy.cuda.memory_hook")
    return allocate


def cupy_overrun() -> None:
    allocate = cupy_allocator()
    with contextlib.suppress(TypeError):
        allocate("no size")
    fake.next_address = TABLE
    table = allocate(400)  # line: cupy table
    fault(meanwhile=lambda: table)


def cupy_leak() -> None:
    allocate = cupy_allocator()
    allocate(1000)
    history = []
    while True:
        history.append(allocate(4 * MIB))  # line: cupy leak


def cupy_before_the_library() -> None:
    cupy_allocator()
    ctypes.CDLL(os.environ["LIBRARY"])
    cupy_leak()


globals()[sys.argv[1]]()
