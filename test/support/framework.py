"""A little framework over the fake driver and pytorch_cache.cu. A test installs it under site-packages."""

import ctypes
from collections.abc import Callable

MIB = 1 << 20
word = ctypes.c_uint64
driver = ctypes.CDLL("libcuda.so.1")
cache = ctypes.CDLL("libc10_cuda.so")
cache.allocate_tensor.restype = word
STREAM = word(0x1000)


class Driver(ctypes.Structure):
    """The start of struct fake_driver."""

    _fields_ = (
        ("flags", ctypes.c_bool * 2),
        ("free_bytes", word),
        ("context_id", word),
        ("counts", ctypes.c_int * 5),
        ("next_address", word),
        ("next_launch_faults", ctypes.c_bool),
    )


class Kernel(ctypes.Structure):
    _fields_ = (("symbol", ctypes.c_char_p), ("word_count", word))


fake = Driver.in_dll(driver, "fake")
ADD_ROWS = Kernel(b"_Z8add_rowsPfPKfl", 3)  # of test/dumps/one_too_far.nvcudmp
driver.cuInit(0)


class Tensor:
    def __init__(self, size: int) -> None:
        self.address: int = cache.allocate_tensor(word(size))
        if not self.address:
            raise MemoryError

    def __del__(self) -> None:
        if self.address:
            cache.free_tensor(word(self.address))


def set_limit(mib: int) -> None:
    cache.set_limit(word(mib * MIB))


def launch(first: int, second: int, third: int, stream: word = STREAM) -> None:
    values = [word(first), word(second), word(third)]
    arguments = (word * 3)(*map(ctypes.addressof, values))
    driver.cuLaunchKernel(ctypes.byref(ADD_ROWS), 8, 1, 1, 256, 1, 1, 0, stream, arguments, None)


def capture(work: Callable[[], None]) -> Callable[[], None]:
    graph, runnable = word(), word()
    driver.cuStreamBeginCapture_v2(STREAM, 0)
    work()
    driver.cuStreamEndCapture(STREAM, ctypes.byref(graph))
    driver.cuGraphInstantiateWithFlags(ctypes.byref(runnable), graph, word(0))
    return lambda: driver.cuGraphLaunch(runnable, STREAM)


def make_state(count: int) -> list[Tensor]:
    return [Tensor(2 * MIB) for _ in range(count)]
