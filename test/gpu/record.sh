#!/usr/bin/env bash
# What the record adds to a report.
. test/support/tap.sh
PATH=$BUILD/test/gpu:$PATH
ulimit -c 0

check_bugs() { expect 0 python3 "$ROOT/test/gpu/check_bugs.py" "$1"; }
test_kernels_that_fault() { check_bugs kernels; }
test_suspects_with_no_dump() { check_bugs suspects; }
test_a_doubtful_launch_moment_or_buffer_is_no_cause() { check_bugs doubts; }
test_suspects_fit_the_status_and_the_page() { check_bugs bystanders; }
test_who_used_the_guards_slack() { check_bugs slack; }
test_calls_that_fail() { check_bugs calls; }

test_a_segfault_ends_as_it_does_unwatched() {
    expect 139 cucheck run call_bugs touch_device_memory
    has 'host code cannot use a device pointer'
    expect 139 cucheck run call_bugs touch_null
    lacks 'error'
    for handler in early late; do
        CUCHECK_RECORD=1 expect 42 call_bugs touch_with_${handler}_handler
        lacks 'error'
    done
}

test_a_profiler_leaves_the_suspects() {
    CUDA_INJECTION64_PATH=$BUILD/test/gpu/nvtx_listener.so expect 9 cucheck run kernel_bugs host_heap
    has 'argument 2 is host memory'
}

test_a_launch_that_blocks_is_the_only_suspect() {
    CUDA_LAUNCH_BLOCKING=1 expect 9 cucheck run --no-dump kernel_bugs finished_streams
    has '1 launch was not known'
    has 'fill<<<1, 32>>>'
}

test_a_trace_has_the_arguments_and_no_retry_of_the_runtime() {
    CUCHECK_FORMAT=json expect 1 cucheck run --trace call_bugs freed_twice_async
    json "[x['call'] for x in reports if x['origin'] == 'trace'] == ['cuMemFreeAsync'] and 'freed twice' in r['causes'][0]"
}

test_a_dump_on_request_is_not_called_a_fault() {
    export CUDA_ENABLE_USER_TRIGGERED_COREDUMP=1 CUDA_COREDUMP_PIPE=$PWD/pipe
    (until [ -p pipe ] && grep -q spinning output; do sleep 0.1; done && echo 1 >pipe) >/dev/null 2>&1 &
    timeout 20 cucheck run lifecycle slow_spin >output 2>&1 || true
    kill $! 2>/dev/null || true
    has 'someone may have asked for it'
    lacks 'faulted'
}

test_python_frames_lead_to_the_script() {
    python3 -c 'import triton' || skip "no PyTorch or Triton"
    cat >script.py <<'END'
import torch, triton, triton.language as tl

@triton.jit
def copy(source, target, stride):
    at = tl.arange(0, 32).to(tl.int64)
    tl.store(target + at, tl.load(source + at * stride))

values = torch.ones(32, device="cuda")
copy[(1,)](values, values, 1)
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    copy[(1,)](values, values, 1 << 36)
graph.replay()
torch.cuda.synchronize()
END
    expect 1 cucheck run --json python3 script.py
    json "{n['label']: n['backtrace'][-1]['line'] for n in r['notes'] if n['label'] in ('launched', 'captured')} == {'launched': 13, 'captured': 12}"
    has 'the start of a PyTorch tensor of 128 bytes'
}

run_tests
