#!/usr/bin/env bash
# --strict and --expect, with the real runtime, its libraries and PyTorch.
. test/support/tap.sh
. test/support/strict_cases.sh
PATH=$BUILD/test/gpu:$PATH

test_questions_and_libraries_are_no_findings() { each_of stays_quiet asks_questions uses_libraries; }

test_the_shared_runtime() {
    is_unread unread_shared drops_launch cudaErrorInvalidValue cudaLaunchKernel launch
    PROGRAM=unread_shared each_of stays_quiet reads_last_error reads_by_peeking
}

test_a_kernel_with_no_code_for_this_gpu() {
    is_unread unread_wrong_arch is_healthy cudaErrorNoKernelImageForDevice cudaLaunchKernel good_launch
    [ "$(grep -c ': error: ' output)" = 1 ] || fail "there is not just one report:"
}

test_a_run_without_a_gpu_fails() {
    CUDA_VISIBLE_DEVICES='' expect 1 cucheck run --strict unread skips
    has skipped
    has 'CUDA_ERROR_NO_DEVICE (100) from cuInit'
}

test_an_overrun_fails_the_run_unless_it_is_expected() {
    expect 1 timeout 30 cucheck run --strict unread overruns
    has cudaErrorIllegalAddress
    lacks 'never read'
    expect 0 timeout 30 cucheck run --strict --expect cudaErrorIllegalAddress unread overruns
}

test_pytorch_handles_its_lack_of_memory() {
    python3 -c 'import importlib.util as u; assert u.find_spec("torch")' || skip "no PyTorch"
    cat >script.py <<'END'
import torch
try:
    torch.empty(1 << 40, dtype=torch.uint8, device="cuda")
except torch.OutOfMemoryError:
    print("handled")
layer = torch.nn.Linear(64, 64).cuda()
layer(torch.randn(8, 64).pin_memory().cuda(non_blocking=True)).sum().backward()
print("finite", bool(layer.weight.grad.isfinite().all()))
END
    expect 0 timeout 100 cucheck run --strict python3 script.py
    has handled
    has 'finite True'
    is_quiet PyTorch
}

run_tests
