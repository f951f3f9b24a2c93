"""collectives.py RANKS: NCCL's work in PyTorch. As launches.cu does, it times a batch for each line on stdin.

Ranks that share a GPU take turns on it, which hides any cost. So there is also a group of one rank, and a work that
times only the host's call.
"""

import os
import subprocess
import sys
import tempfile
import time

import torch
import torch.distributed as dist

RANKS = int(sys.argv[1])
RANK = len(sys.argv) - 2
MEETING = sys.argv[2] if RANK else os.path.join(tempfile.mkdtemp(), "meeting")
os.environ.update(NCCL_HOSTID=f"host{RANK}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
others = [
    subprocess.Popen([sys.executable, *sys.argv, MEETING], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True)
    for _ in range(0 if RANK else RANKS - 1)
]

torch.set_num_threads(1)
dist.init_process_group("nccl", f"file://{MEETING}", rank=RANK, world_size=RANKS)
layers = torch.nn.Sequential(*(torch.nn.Linear(64, 64) for _ in range(12)))
model = torch.nn.parallel.DistributedDataParallel(layers.cuda(), bucket_cap_mb=0.02)
batch = torch.zeros(8, 64, device="cuda")


def run(work: str, count: int) -> int:
    start = time.perf_counter_ns()
    for _ in range(count):
        if work.startswith("ddp"):
            model(batch).sum().backward()
        else:
            dist.all_reduce(batch)
    queued = time.perf_counter_ns()
    torch.cuda.synchronize()
    return ((queued if work.endswith("call") else time.perf_counter_ns()) - start) // count


for line in sys.stdin:
    for other in others:
        print(line, end="", file=other.stdin, flush=True)
    batch_size = {"all-reduce-alone": 500, "all-reduce-call": 20, "ddp-step-alone": 5}.get(line.strip(), 1)
    run(line.strip(), 1 + batch_size // 10)
    print(run(line.strip(), batch_size), flush=True)
for other in others:
    other.stdin.close()
dist.destroy_process_group()
for other in others:
    other.wait()
