"""PyTorch work, all launch-bound but the transformer. As launches.cu does, it times a batch for each line on stdin."""

import functools
import sys
import time
from collections.abc import Callable

import torch

torch.set_num_threads(1)
layers = [layer for _ in range(12) for layer in (torch.nn.Linear(64, 64), torch.nn.LayerNorm(64), torch.nn.GELU())]
model = torch.nn.Sequential(*layers).cuda()
optimiser = torch.optim.SGD(model.parameters(), lr=1e-4)
batch = torch.ones(8, 64, device="cuda")


def step() -> None:
    optimiser.zero_grad()
    model(batch).square().mean().backward()
    optimiser.step()


@functools.cache
def transformer() -> tuple[torch.nn.Module, torch.optim.Optimizer, torch.Tensor]:
    layer = torch.nn.TransformerEncoderLayer(768, 12, 3072, batch_first=True)
    encoder = torch.nn.TransformerEncoder(layer, 2).cuda()
    return encoder, torch.optim.AdamW(encoder.parameters()), torch.randn(8, 512, 768, device="cuda")


def transformer_step() -> None:
    encoder, adam, tokens = transformer()
    adam.zero_grad()
    encoder(tokens).square().mean().backward()
    adam.step()


def add() -> None:
    batch.add_(0)


def add_into_new() -> None:
    """The record takes a stack as the result is allocated, and another as it is freed."""
    batch.add(0)


def deep_in_python(work: Callable[[], None], count: int, depth: int) -> None:
    """The record reads each frame, and a model inside a framework has many."""
    if depth:
        deep_in_python(work, count, depth - 1)
    else:
        run(work, count)


def run(work: Callable[[], None], count: int) -> None:
    for _ in range(count):
        work()
    torch.cuda.synchronize()


for line in sys.stdin:
    work, count = {"pytorch-step": (step, 3), "pytorch-transformer": (transformer_step, 1)}.get(
        line.strip(), (add_into_new if "new" in line else add, 500)
    )
    run(work, 1 + count // 10)
    start = time.perf_counter_ns()
    deep_in_python(work, count, 100 if "100-frames" in line else 0)
    print((time.perf_counter_ns() - start) // count, flush=True)
