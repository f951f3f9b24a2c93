"""torch_jobs.py JOB: PyTorch programs that are too slow to start to be cases of torch_races.py."""

import os
import sys

import torch
import torch.distributed as dist
from torch_races import is_finite, small_model, train


def compiled() -> None:
    for mode in "default", "reduce-overhead":
        model, optimiser = small_model()
        fast = torch.compile(model, mode=mode)
        for _ in range(5):
            train(fast, optimiser, torch.randn(32, 64, device="cuda"))
        assert is_finite(model)


def join_ranks() -> int:
    rank = int(os.environ["RANK"])
    os.environ["NCCL_HOSTID"] = f"host{rank}"  # or NCCL refuses two ranks on one GPU
    dist.init_process_group("nccl")
    return rank


def unawaited_reduction() -> None:
    join_ranks()
    values = torch.ones(1 << 16, device="cuda")
    handle = dist.all_reduce(values, async_op=True)
    values.sum()
    handle.wait()
    dist.destroy_process_group()


def two_ranks() -> None:
    torch.manual_seed(join_ranks())
    model, optimiser = small_model()
    parallel = torch.nn.parallel.DistributedDataParallel(model, bucket_cap_mb=0.01)
    for _ in range(6):
        train(parallel, optimiser, torch.randn(32, 64).pin_memory().cuda(non_blocking=True))
    weights = torch.cat([each.detach().flatten() for each in model.parameters()])
    of_both = torch.empty(2, len(weights), device="cuda")
    dist.all_gather_into_tensor(of_both.view(-1), weights, async_op=True).wait()
    assert torch.equal(of_both[0], of_both[1])
    dist.destroy_process_group()


if __name__ == "__main__":
    {"compiled": compiled, "two_ranks": two_ranks, "unawaited_reduction": unawaited_reduction}[sys.argv[1]]()
    print("finished")
