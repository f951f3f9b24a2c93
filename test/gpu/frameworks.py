"""frameworks.py CASE...: PyTorch, Triton and CuPy under the guard. A healthy case prints its results."""

import sys
import threading

import torch
import triton
import triton.language as tl


@triton.jit
def copy(source: tl.tensor, target: tl.tensor, count: tl.constexpr) -> None:
    at = tl.arange(0, count)
    values = tl.load(source + at)  # line: loads
    tl.store(target + at, values)  # line: stores


@triton.jit
def put(address: tl.tensor, index: tl.tensor) -> None:
    tl.store(address.to(tl.pointer_type(tl.float32)) + index, 1.0)


def pass_sampling() -> None:
    """After these, the guard reuses most buffers."""
    for _ in range(3000):
        torch.empty(256, device="cuda")


def writes_freed_tensor() -> None:
    pass_sampling()
    values = torch.zeros(256, device="cuda")  # line: doomed
    address = values.data_ptr()
    del values  # line: deleted
    put[(1,)](address, 3)
    torch.cuda.synchronize()


def overrun_in_a_late_step(count: int) -> None:
    """Other tensors have the same size, and so the same place before and after it."""
    pass_sampling()
    for step in range(100):
        torch.zeros(count, device="cuda")  # line: earlier
        values = torch.ones(count, device="cuda")  # line: overrun
        put[(1,)](values.data_ptr(), count if step == 90 else 2)  # line: overruns
        del values
        torch.zeros(count, device="cuda")
    torch.cuda.synchronize()


def late_overrun_faults() -> None:
    overrun_in_a_late_step(256)


def late_overrun_into_slack() -> None:
    overrun_in_a_late_step(250)


def first_overrun_into_slack() -> None:
    pass_sampling()
    values = torch.ones(250, device="cuda")  # line: short
    put[(1,)](values.data_ptr(), 250)


def sum_on_side_stream(side: torch.cuda.Stream, order: str) -> float:
    main = torch.cuda.current_stream()
    values = torch.ones(1 << 20, device="cuda")
    side.wait_stream(main)
    with torch.cuda.stream(side):
        torch.cuda._sleep(400_000_000 if order == "none" else 20_000_000)
        total = values.sum()
    if order == "recorded":
        values.record_stream(side)
    del values
    if order == "waits after the free":
        main.wait_stream(side)
    torch.full((1 << 20,), 5.0, device="cuda")
    torch.cuda.synchronize()
    return total.item()


def lacks_record_stream() -> None:
    side = torch.cuda.Stream()
    print([sum_on_side_stream(side, "none") for _ in range(4)][1:])


def healthy_streams() -> None:
    side = torch.cuda.Stream()
    for order in ("recorded", "waits after the free"):
        print({sum_on_side_stream(side, order) for _ in range(12)})


def healthy_statistics() -> None:
    values = [torch.ones(size, device="cuda") for size in (1, 1000, 3 << 20, 64 << 20)]
    del values[2]
    print(sorted(torch.cuda.memory_stats().items()))
    torch.cuda.set_per_process_memory_fraction(0.01)
    try:
        torch.empty(1 << 30, device="cuda")
    except torch.OutOfMemoryError:
        print("capped")
    torch.cuda.set_per_process_memory_fraction(1.0)
    print(torch._lazy_clone(values[1]).add_(1).sum().item(), values[1].sum().item())


def healthy_changing_sizes() -> None:
    total = torch.zeros((), dtype=torch.int64, device="cuda")
    for size in range(1, 5000):
        total += torch.arange(size * 7 % 1500 * 311, device="cuda").flip(0)[:3].sum()
    print(total.item())


def healthy_threads() -> None:
    totals = [0.0] * 4

    def work(index: int) -> None:
        with torch.cuda.stream(torch.cuda.Stream()):
            totals[index] = sum(torch.full((100 + i % 9,), 1.0, device="cuda").sum() for i in range(500)).item()

    threads = [threading.Thread(target=work, args=(i,)) for i in range(len(totals))]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(totals)


def healthy_pool() -> None:
    pool = torch.cuda.MemPool()
    with torch.cuda.use_mem_pool(pool):
        values = torch.ones(1000, device="cuda")
    print([segment["address"] == values.data_ptr() for segment in pool.snapshot()])
    del values


def healthy_reduce_overhead() -> None:
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(64, 128), torch.nn.GELU(), torch.nn.Linear(128, 10)).cuda()
    compiled = torch.compile(model, mode="reduce-overhead")
    for step in range(5):
        loss = compiled(torch.full((32, 64), step / 4, device="cuda")).square().mean()
        loss.backward()
        model.zero_grad()
        print(loss.item())


def add_one(values: torch.Tensor) -> None:
    values.add_(1)
    torch.cuda.synchronize()


def healthy_sharing() -> None:
    values = torch.arange(1000, device="cuda")
    child = torch.multiprocessing.get_context("spawn").Process(target=add_one, args=(values[10:],))
    child.start()
    child.join()
    print(child.exitcode, values.sum().item())


def triton_reads_past() -> None:
    copy[(1,)](torch.ones(768, device="cuda"), torch.ones(1024, device="cuda"), 1024)
    torch.cuda.synchronize()


def triton_writes_past() -> None:
    copy[(1,)](torch.ones(1024, device="cuda"), torch.ones(768, device="cuda"), 1024)
    torch.cuda.synchronize()


def cupy_writes_past() -> None:
    import cupy

    kernel = cupy.RawKernel('extern "C" __global__ void put(float *values) { values[128] = 1; }', "put")
    arrays = [cupy.zeros(128, cupy.float32) for _ in range(3)]
    del arrays[0]
    kernel((1,), (1,), (cupy.zeros(128, cupy.float32),))
    cupy.cuda.Device().synchronize()


def healthy_training() -> None:
    torch.manual_seed(1)
    torch.use_deterministic_algorithms(True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    model = torch.nn.Sequential(
        torch.nn.Conv2d(3, 7, 3),
        torch.nn.BatchNorm2d(7),
        torch.nn.ReLU(),
        torch.nn.Flatten(2),
        torch.nn.Linear(225, 36),
        torch.nn.TransformerEncoderLayer(36, 3, 50, batch_first=True),
        torch.nn.Flatten(),
        torch.nn.Linear(252, 5),
    ).cuda()
    optimiser = torch.optim.AdamW(model.parameters())
    images = torch.randn(9, 3, 17, 17, device="cuda")
    for step in range(12):
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, enabled=step % 2 == 1):
            loss = (model(images) - 1).square().mean()
        loss.backward()
        optimiser.step()
        print(loss.item())


def healthy_graph() -> None:
    values = torch.ones(100, 100, device="cuda")
    print((values @ values).sum().item())
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = ((values + 1) * 2).sum()
    for _ in range(2):
        values += 1
        graph.replay()
        print(result.item())


def healthy_nccl() -> None:
    torch.distributed.init_process_group("nccl", store=torch.distributed.HashStore(), rank=0, world_size=1)
    values = torch.ones(1001, device="cuda")
    torch.distributed.all_reduce(values)
    gathered = torch.empty_like(values)
    torch.distributed.all_to_all_single(gathered, values)
    print(gathered.sum().item())
    torch.distributed.destroy_process_group()


def healthy_cupy() -> None:
    import cupy

    values = cupy.arange(1001, dtype=cupy.float32)
    print(cupy.sort(-values)[0], cupy.fft.fft(values)[0], cupy.linalg.inv(cupy.eye(5) * 2).sum())
    for size in range(3000):
        with cupy.cuda.Stream(non_blocking=size % 2 == 0) if size % 50 == 0 else cupy.cuda.Stream.null as stream:
            last = cupy.ones(1 + size % 70)[1:].sum().item()
            stream.synchronize()
    pool = cupy.get_default_memory_pool()
    print(last, pool.used_bytes(), values[3:].data.ptr - values.data.mem.ptr)
    pool.set_limit(pool.total_bytes() + (1 << 20))
    try:
        cupy.empty(1 << 26)
    except cupy.cuda.memory.OutOfMemoryError:
        print("limited")
    with cupy.cuda.using_allocator(cupy.cuda.MemoryPool(cupy.cuda.malloc_managed).malloc):
        print(cupy.cuda.runtime.pointerGetAttributes(cupy.ones(5).data.ptr).type)


if __name__ == "__main__":
    for case in sys.argv[1:]:
        globals()[case]()
