"""The GPU work of the suites here, on the modern fake driver. test/gpu/torch_work.py has the same on a real one."""

import ctypes

cuda = ctypes.CDLL("libcuda.so.1")
FAKE_FAULT = 666


class Kernel(ctypes.Structure):
    _fields_ = [("symbol", ctypes.c_char_p), ("word_count", ctypes.c_size_t)]


kernel = Kernel(b"last_store", 0)


def launch(is_faulty: bool = False) -> None:
    cuda.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), 0)
    cuda.cuLaunchKernel(ctypes.byref(kernel), FAKE_FAULT if is_faulty else 1, 1, 1, 1, 1, 1, 0, None, None, None)


def wait() -> None:
    if status := cuda.cuStreamSynchronize(None):
        raise RuntimeError(f"CUDA error {status}")


def overrun() -> ctypes.c_uint64:
    """Writes just past the end of a buffer, where it takes the guard to notice."""
    launch()
    buffer = ctypes.c_uint64()
    cuda.cuMemAlloc_v2(ctypes.byref(buffer), ctypes.c_size_t(100))
    ctypes.memset(buffer.value + 100, 1, 4)
    return buffer


def free(buffer: ctypes.c_uint64) -> None:
    cuda.cuMemFree_v2(buffer)
