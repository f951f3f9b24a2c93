"""PyTorch work, all launch-bound but the transformer and ResNet.

As launches.cu does, it times a batch for each line on stdin. With arguments, it prints the memory that each takes.
With `--host STEP COUNT`, it prints the host's peak memory after that many steps, and after ten times as many.
"""

import functools
import itertools
import resource
import sys
import time
from collections.abc import Callable

import torch

torch.set_num_threads(1)
batch = torch.ones(8, 64, device="cuda")


@functools.cache
def small_model() -> tuple[torch.nn.Module, torch.optim.Optimizer]:
    layers = [layer for _ in range(12) for layer in (torch.nn.Linear(64, 64), torch.nn.LayerNorm(64), torch.nn.GELU())]
    model = torch.nn.Sequential(*layers).cuda()
    return model, torch.optim.SGD(model.parameters(), lr=1e-4)


def step() -> None:
    model, optimiser = small_model()
    optimiser.zero_grad()
    model(batch).square().mean().backward()
    optimiser.step()


@functools.cache
def prefetching() -> tuple[torch.cuda.Stream, torch.Tensor, list[torch.Tensor]]:
    return torch.cuda.Stream(), torch.ones(8, 64).pin_memory(), [batch]


def step_with_side_stream() -> None:
    """A side stream uploads and scales the next batch while this one is trained on."""
    model, optimiser = small_model()
    side, source, ready = prefetching()
    torch.cuda.current_stream().wait_stream(side)
    current = ready.pop()
    current.record_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        ready.append(source.cuda(non_blocking=True).mul_(0.5))
    optimiser.zero_grad()
    model(current).square().mean().backward()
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


@functools.cache
def resnet() -> tuple[torch.nn.Module, torch.optim.Optimizer, torch.Tensor]:
    import torchvision

    model = torchvision.models.resnet50().cuda()
    return model, torch.optim.SGD(model.parameters(), 1e-4, 0.9), torch.randn(32, 3, 224, 224, device="cuda")


def resnet_step() -> None:
    model, optimiser, images = resnet()
    optimiser.zero_grad()
    model(images).square().mean().backward()
    optimiser.step()


lengths = itertools.count()


def step_of_new_length() -> None:
    """Its tensors' sizes have not been seen before, so the guard has nothing to reuse as it is."""
    model, optimiser = small_model()
    optimiser.zero_grad()
    model(torch.ones(8 + next(lengths), 64, device="cuda")).square().mean().backward()
    optimiser.step()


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


STEPS = {
    "pytorch-step": (step, 3),
    "pytorch-step-of-fresh-sizes": (step_of_new_length, 3),
    "pytorch-step-with-side-stream": (step_with_side_stream, 3),
    "pytorch-transformer": (transformer_step, 1),
    "pytorch-resnet": (resnet_step, 1),
}


def print_host_memory(name: str, count: int) -> None:
    peaks = []
    for more in count, 9 * count:
        run(STEPS[name][0], more)
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)
    print(f"{peaks[0]:8.1f} MiB after {count} steps, {peaks[1]:.1f} after {10 * count}")


if sys.argv[1:2] == ["--host"]:
    print_host_memory(sys.argv[2], int(sys.argv[3]))
    sys.exit()

for name in sys.argv[1:]:
    torch.cuda.empty_cache()
    before = torch.cuda.device_memory_used()
    run(STEPS[name][0], 40)
    print(f"  {name:34} {(torch.cuda.device_memory_used() - before) >> 20:10} MiB", flush=True)

for line in [] if sys.argv[1:] else sys.stdin:
    work, count = STEPS.get(line.strip(), (add_into_new if "new" in line else add, 500))
    run(work, 1 + count // 10)
    start = time.perf_counter_ns()
    deep_in_python(work, count, 100 if "100-frames" in line else 0)
    print((time.perf_counter_ns() - start) // count, flush=True)
