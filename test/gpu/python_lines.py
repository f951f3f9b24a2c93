"""Faults under PyTorch, Triton, CuPy and Numba. The comment "line: NAME" marks the line that must lead a report."""

import sys
import threading
from collections.abc import Callable
from typing import Any

CASES: dict[str, Callable[[], None]] = {}


def case(function: Callable[[], None]) -> Callable[[], None]:
    CASES[function.__name__] = function
    return function


def spoilt_loss(wrap: Callable[[Any], Any] = lambda function: function) -> Any:
    """Its index is out of range only by the time of backward. The second gather is a bystander."""
    import torch

    weights = torch.randn(32, 64, device="cuda", requires_grad=True)
    good, bad = torch.randint(0, 32, (2, 32, 64), device="cuda").clone().unbind()

    def forward(values: Any) -> Any:
        first = values.gather(0, good).exp()
        second = first.gather(0, bad).exp()  # line: backward, backward_on_a_thread, backward_on_the_caller
        return second.gather(0, good).sum()

    loss = wrap(forward)(weights)
    bad.data.add_(100000)
    return loss


def finish(loss: Any) -> None:
    import torch

    loss.backward()  # line: calls_backward
    torch.cuda.synchronize()


@case
def backward() -> None:
    finish(spoilt_loss())


@case
def backward_on_a_thread() -> None:
    losses = []
    thread = threading.Thread(target=lambda: losses.append(spoilt_loss()))
    thread.start()
    thread.join()
    finish(losses[0])


@case
def backward_on_the_caller() -> None:
    import torch

    with torch.autograd.set_multithreading_enabled(False):
        finish(spoilt_loss())


@case
def label() -> None:
    import torch

    scores = torch.randn(32, 10, device="cuda")
    labels = torch.full((32,), 10, device="cuda")
    loss = torch.nn.functional.cross_entropy(scores, labels)  # line: label
    print((loss * 2).item())


@case
def compiled() -> None:
    import torch

    embedding = torch.nn.Embedding(1000, 64).cuda()

    @torch.compile
    def model(ids: Any) -> Any:
        shifted = ids + 1
        hidden = embedding(shifted).relu()  # line: compiled
        return hidden.sum(-1)

    print(model(torch.full((4, 32), 999, device="cuda")).sum().item())


@case
def triton_halves() -> None:
    import torch
    import triton
    import triton.language as tl

    @triton.jit
    def spread(stride: tl.tensor, out: tl.tensor, block: tl.constexpr) -> None:
        for i in range(1000):
            tl.store(out + stride + i * block + tl.arange(0, block), 1.0)  # line: triton_halves

    # The cache then has two builds of that name.
    spread[(1,)](0, torch.empty(1 << 20, device="cuda"), block=1024)
    spread[(1,)](1 << 40, torch.empty(1 << 24, device="cuda", dtype=torch.half), block=1024)
    torch.cuda.synchronize()


@case
def cupy_raw() -> None:
    import cupy

    source = 'extern "C" __global__ void fill(float *out) { out[1LL << 40] = 1; __nanosleep(1000000); }'
    kernel = cupy.RawKernel(source, "fill", options=("-lineinfo",))
    kernel((1,), (32,), (cupy.zeros(32, "f"),))  # line: cupy_raw
    cupy.cuda.Device().synchronize()


@case
def numba_jit() -> None:
    import numpy

    vars(numpy).setdefault("row_stack", numpy.vstack)  # Numba's CUDA target needs it, and NumPy has dropped it
    from numba import cuda

    @cuda.jit
    def fill(out: Any, index: int) -> None:
        out[index] = 1

    fill[1, 32](cuda.device_array(32), 1 << 40)  # line: numba_jit
    cuda.synchronize()


if __name__ == "__main__":
    CASES[sys.argv[1]]()
