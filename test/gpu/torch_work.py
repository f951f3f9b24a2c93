"""The GPU work of the suites in test/python, with PyTorch."""

import torch


def launch(is_faulty: bool = False) -> None:
    scores, labels = torch.ones(2, 3, device="cuda"), torch.full((2,), 3 if is_faulty else 0, device="cuda")
    torch.nn.functional.cross_entropy(scores, labels)


def wait() -> None:
    torch.cuda.synchronize()
