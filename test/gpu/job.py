"""job.py CASE: one of the two ranks of a PyTorch job. Rank 1 is the one that goes wrong."""

import datetime
import os
import signal
import sys
import time
from collections.abc import Callable

import torch
import torch.distributed as dist

RANK = int(os.environ["RANK"])


def sums(count: int, elements: int = 1024) -> None:
    for _ in range(count):
        values = torch.ones(elements, device="cuda")
        dist.all_reduce(values)
        values.sum().item()


def with_a_mistake(mistake: Callable[[], object]) -> None:
    sums(3)
    if RANK == 1:
        mistake()
    sums(1, 1 << 20)


def skip() -> None:
    with_a_mistake(lambda: time.sleep(1000))


def unequal() -> None:
    with_a_mistake(lambda: sums(1))


def fault() -> None:
    with_a_mistake(lambda: torch.zeros(4, device="cuda")[torch.tensor([9], device="cuda")].item())


def out_of_memory() -> None:
    with_a_mistake(lambda: torch.empty(1 << 40, device="cuda"))


def killed() -> None:
    with_a_mistake(lambda: os.kill(os.getpid(), signal.SIGKILL))


def in_gloo() -> None:
    group = dist.new_group(backend="gloo")
    with_a_mistake(lambda: dist.barrier(group))


class Unreadable(torch.utils.data.Dataset):
    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: int) -> bytes:
        return os.read(os.pipe()[0], 1)


def in_loader() -> None:
    with_a_mistake(lambda: list(torch.utils.data.DataLoader(Unreadable(), num_workers=2)))


def slow() -> None:
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 64).cuda())
    for step in range(4):
        time.sleep(2.5 if step % 2 == RANK else 0)
        model(torch.ones(8, 64, device="cuda")).sum().backward()
    print("gradient", model.module.bias.grad.sum().item())


os.environ["NCCL_HOSTID"] = f"host{RANK}"  # or NCCL refuses two ranks on one GPU
dist.init_process_group("nccl", timeout=datetime.timedelta(seconds=int(os.getenv("TIMEOUT", "60"))))
globals()[sys.argv[1]]()
dist.destroy_process_group()
