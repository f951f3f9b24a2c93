#!/usr/bin/env bash
# --strict's checks `order` and `unwritten`: bugs are found with their lines, and right programs pass.
# check_races.py lists the settings.
. test/support/tap.sh
PATH=$BUILD/test/gpu:$PATH
ulimit -c 0
export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 PYTHONDONTWRITEBYTECODE=1
TORCH_JOBS=$ROOT/test/gpu/torch_jobs.py
TWO_RANKS=(python3 -m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2 "$TORCH_JOBS")
exec 3>&1

# Each case's line goes out at once, as a comment, whether or not the test passes.
check_races() {
    set -o pipefail
    python3 "$ROOT/test/gpu/check_races.py" "$1" 2>&1 | sed -u 's/^/# /' >&3
}
needs_pytorch() { python3 -c 'import importlib.util as u; assert u.find_spec("torch")' 2>/dev/null || skip "no PyTorch"; }

job_passes() {
    needs_pytorch
    expect 0 timeout -k 5 200 cucheck run --strict "$@"
    has finished
    lacks ': error: '
    [ "${VERBOSE-}" != 1 ] || sed 's/^/# /' output >&3
}

test_stream_races() { check_races stream_races.cu; }
test_host_races() { check_races host_races.cu; }
test_library_races() { check_races library_races.cu; }
test_unwritten_reads() { check_races unwritten_reads.cu; }
test_right_orders() { check_races right_orders.cu; }
test_right_sharing() { check_races right_sharing.cu; }
test_pytorch_races() { needs_pytorch && check_races torch_races.py; }
test_pytorch_compiled() { job_passes python3 "$TORCH_JOBS" compiled; }

test_pytorch_on_two_ranks() { job_passes "${TWO_RANKS[@]}" two_ranks; }

test_pytorch_reads_a_reduction_early() {
    needs_pytorch
    expect 1 timeout -k 5 200 cucheck run --strict "${TWO_RANKS[@]}" unawaited_reduction
    has "torch_jobs.py:$(grep -n 'values.sum()' "$TORCH_JOBS" | cut -d: -f1): error: libcucheck: CUCHECK_ERROR_UNORDERED"
    has 'first call wait() on the handle of the NCCL operation at torch_jobs.py'
}

run_tests
