"""torch_races.py CASE... [fixed]: races and unwritten memory in PyTorch, as races.h describes for CUDA programs.

Several cases share a process, since it is slow to start. Each prints a line as it ends.
"""

import sys
import time
from collections.abc import Callable

import torch

FIXED = sys.argv[-1] == "fixed"
COUNT = 1 << 16
SIDE = 256
CASES: dict[str, Callable[[], bool]] = {}
main = torch.cuda.current_stream


def case(function: Callable[[], bool]) -> Callable[[], bool]:
    """A case returns whether its numbers are right."""
    CASES[function.__name__] = function
    return function


def filled(value: float, *shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """It waits for the device, so a case calls it before the work that it is about."""
    tensor = torch.full(shape or (COUNT,), value, dtype=dtype, device="cuda")
    torch.cuda.synchronize()
    return tensor


def all_are(tensor: torch.Tensor, value: float) -> bool:
    torch.cuda.synchronize()
    return bool((tensor == value).all())


def if_fixed(wait: Callable[..., object], *arguments: object) -> None:
    """Without the wait, enough time passes for the numbers to come out right."""
    if FIXED:
        wait(*arguments)
    else:
        time.sleep(0.03)


def small_model() -> tuple[torch.nn.Module, torch.optim.Optimizer]:
    layers = torch.nn.Linear(64, 256), torch.nn.LayerNorm(256), torch.nn.GELU(), torch.nn.Linear(256, 8)
    model = torch.nn.Sequential(*layers).cuda()
    return model, torch.optim.SGD(model.parameters(), 1e-3, 0.9)


def train(model: torch.nn.Module, optimiser: torch.optim.Optimizer, batch: torch.Tensor) -> None:
    optimiser.zero_grad()
    model(batch).float().square().mean().backward()
    optimiser.step()


def is_finite(model: torch.nn.Module) -> bool:
    return all(bool(each.isfinite().all()) for each in model.parameters())


@case
def side_stream_starts_early() -> bool:
    x, side = filled(0), torch.cuda.Stream()
    x.add_(1)  # line: first
    if_fixed(side.wait_stream, main())
    with torch.cuda.stream(side):
        y = x * 2  # line: second
    return all_are(y, 2)


@case
def side_stream_is_not_joined() -> bool:
    x, side = filled(1), torch.cuda.Stream()
    with torch.cuda.stream(side):
        x.mul_(3)  # line: first
    if_fixed(main().wait_stream, side)
    total = x.sum()  # line: second
    return all_are(total, 3 * COUNT)


@case
def fp32_matmul_starts_early() -> bool:
    x, side = filled(0, SIDE, SIDE), torch.cuda.Stream()
    x.fill_(1)  # line: first
    if_fixed(side.wait_stream, main())
    with torch.cuda.stream(side):
        y = x @ x  # line: second
    return all_are(y, SIDE)


@case
def bf16_matmul_starts_early() -> bool:
    """On Hopper, such a kernel gets its operands as tensor maps, not as pointers."""
    x, side = filled(0, 1024, 1024, dtype=torch.bfloat16), torch.cuda.Stream()
    x.fill_(1)  # line: first
    if_fixed(side.wait_stream, main())
    with torch.cuda.stream(side):
        y = x @ x  # line: second
    return all_are(y, 1024)


@case
def bf16_matmul_is_not_joined() -> bool:
    x, y = filled(1, 1024, 1024, dtype=torch.bfloat16), filled(0, 1024, 1024, dtype=torch.bfloat16)
    side = torch.cuda.Stream()
    with torch.cuda.stream(side):
        torch.mm(x, x, out=y)  # line: first
    if_fixed(main().wait_stream, side)
    z = y * 2  # line: second
    return all_are(z, 2048)


@case
def prefetch_is_not_awaited() -> bool:
    host, x, side = torch.ones(COUNT).pin_memory(), filled(0), torch.cuda.Stream()
    with torch.cuda.stream(side):
        x.copy_(host, non_blocking=True)  # line: first
    if_fixed(main().wait_stream, side)
    y = x + 1  # line: second
    return all_are(y, 2)


@case
def missing_record_stream() -> bool:
    count = 3 << 20  # A segment of its own, so that the next such tensor gets the same address.
    x, y, side = filled(1, count), filled(0, count), torch.cuda.Stream()
    with torch.cuda.stream(side):
        torch.mul(x, 2, out=y)  # line: first
    if_fixed(x.record_stream, side)
    del x
    z = torch.full((count,), 7.0, device="cuda")  # line: second
    return all_are(y, 2) and all_are(z, 7)


@case
def non_blocking_copy_read_at_once() -> bool:
    host = filled(5).to("cpu", non_blocking=True)  # line: first
    if_fixed(main().synchronize)
    seen = host[100].item()  # line: second
    return seen == 5


@case
def non_blocking_copy_read_by_numpy() -> bool:
    """After vllm-project/vllm#36013."""
    host, x = torch.zeros(64, dtype=torch.int32).pin_memory(), filled(3, 64, dtype=torch.int32)
    view = host.numpy()
    host.copy_(x, non_blocking=True)  # line: first
    if_fixed(main().synchronize)
    seen = view.sum()  # line: second
    return bool(seen == 192)


@case
def non_blocking_copy_printed() -> bool:
    host = filled(5, 4).to("cpu", non_blocking=True)  # line: first
    if_fixed(main().synchronize)
    text = str(host)  # line: second
    torch.cuda.synchronize()
    return text.count("5.") == 4


@case
def non_blocking_copy_summed_by_many_threads() -> bool:
    host = filled(1, 1 << 20).to("cpu", non_blocking=True)  # line: first
    if_fixed(main().synchronize)
    total = host.sum()  # line: second
    torch.cuda.synchronize()
    return bool(total == 1 << 20)


@case
def non_blocking_copy_polled() -> bool:
    host = torch.full((4096,), -1.0).pin_memory()
    host.copy_(filled(5, 4096), non_blocking=True)
    time.sleep(0.03)
    while (host == -1).any():
        pass
    return bool((host == 5).all())


@case
def pinned_source_changed_early() -> bool:
    """After lightseekorg/tokenspeed#376."""
    host = torch.ones(4096).pin_memory()
    x = host.to("cuda", non_blocking=True)  # line: first
    if_fixed(main().synchronize)
    host.fill_(9)  # line: second
    return all_are(x, 1)


@case
def empty_accumulated_into() -> bool:
    x, make = filled(1), torch.zeros if FIXED else torch.empty
    total = make(COUNT, device="cuda")  # line: allocated
    total += x  # line: reader
    return all_are(total, 1)


@case
def empty_scattered_into() -> bool:
    indices, ones = torch.arange(COUNT, device="cuda") % 64, filled(1, dtype=torch.int32)
    make = torch.zeros if FIXED else torch.empty
    bins = make(64, dtype=torch.int32, device="cuda")  # line: allocated
    bins.index_add_(0, indices, ones)  # line: reader
    return all_are(bins, COUNT // 64)


@case
def side_streams_on_halves() -> bool:
    x = torch.empty(SIDE, SIDE, device="cuda")
    for dimension in (0, 1):
        sides = torch.cuda.Stream(), torch.cuda.Stream()
        for side, part in zip(sides, x.chunk(2, dimension), strict=True):
            side.wait_stream(main())
            with torch.cuda.stream(side):
                part.fill_(dimension).add_(1)
        for side in sides:
            main().wait_stream(side)
    return all_are(x, 2)


@case
def temporaries_with_record_stream() -> bool:
    total, side = filled(0), torch.cuda.Stream()
    for _ in range(20):
        x = torch.ones(COUNT, device="cuda")
        side.wait_stream(main())
        with torch.cuda.stream(side):
            total += x * 2
        x.record_stream(side)
    return all_are(total, 40)


@case
def empty_outputs() -> bool:
    x = filled(1, SIDE, SIDE)
    product = torch.addmm(torch.empty_like(x), x, x, beta=0)
    cache = torch.empty(4 * SIDE, SIDE, device="cuda")
    cache[:SIDE] = product
    return all_are(cache.clone()[:SIDE], SIDE)


@case
def pinned_temporaries() -> bool:
    """PyTorch reuses a pinned block once it has queried the event of its upload."""
    total = filled(0)
    for step in range(20):
        total += torch.full((COUNT,), float(step)).pin_memory().cuda(non_blocking=True)
    return all_are(total, 190)


@case
def data_loader() -> bool:
    model, optimiser = small_model()
    data = torch.utils.data.TensorDataset(torch.randn(512, 64))
    for (batch,) in torch.utils.data.DataLoader(data, batch_size=32, num_workers=2, pin_memory=True):
        train(model, optimiser, batch.cuda(non_blocking=True))
    return is_finite(model)


@case
def prefetcher() -> bool:
    model, optimiser = small_model()
    side = torch.cuda.Stream()

    def fetch() -> torch.Tensor:
        with torch.cuda.stream(side):
            return torch.randn(32, 64).pin_memory().cuda(non_blocking=True).mul_(0.5)

    coming = fetch()
    for _ in range(10):
        main().wait_stream(side)
        batch = coming
        batch.record_stream(main())
        coming = fetch()
        train(model, optimiser, batch)
    return is_finite(model)


@case
def autograd_across_streams() -> bool:
    weights, side = filled(1, SIDE, SIDE).requires_grad_(), torch.cuda.Stream()
    for _ in range(3):
        x = weights * 1
        side.wait_stream(main())
        with torch.cuda.stream(side):
            left = (x * 2).sum()
        x.record_stream(side)
        right = (x * 3).sum()
        main().wait_stream(side)
        left.record_stream(main())
        (left + right).backward()
    return all_are(weights.grad, 15)


@case
def graph_of_a_training_step() -> bool:
    model, optimiser = small_model()
    batch, side, graph = filled(1, 32, 64), torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(side):
        for _ in range(3):
            train(model, optimiser, batch)
    main().wait_stream(side)
    optimiser.zero_grad()
    with torch.cuda.graph(graph):
        train(model, optimiser, batch)
    for _ in range(5):
        batch.normal_()
        graph.replay()
    return is_finite(model)


@case
def attention_and_convolution() -> bool:
    """Their libraries use workspaces and padded outputs that start unwritten."""
    encoder = torch.nn.TransformerEncoderLayer(128, 4, 256, batch_first=True)
    convolution = torch.nn.Sequential(torch.nn.Conv2d(3, 16, 3), torch.nn.BatchNorm2d(16), torch.nn.MaxPool2d(2))
    for model, shape in (encoder.cuda(), (4, 50, 128)), (convolution.cuda(), (4, 3, 33, 33)):
        optimiser = torch.optim.AdamW(model.parameters())
        for reduced in False, True:
            with torch.autocast("cuda", torch.bfloat16, enabled=reduced):
                train(model, optimiser, torch.randn(shape, device="cuda"))
    return is_finite(encoder) and is_finite(convolution)


def run(name: str) -> bool:
    start = time.monotonic()
    is_right = CASES[name]()
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    print("ended", name, "right" if is_right else "wrong", f"{time.monotonic() - start:.2f}", flush=True)
    return is_right


if __name__ == "__main__":
    results = [run(name) for name in sys.argv[1:] if name != "fixed"]
    sys.exit(0 if all(results) else 3)
