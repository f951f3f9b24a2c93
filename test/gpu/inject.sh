#!/usr/bin/env bash
# --fail, --leaks and `cucheck sweep`, with the real runtime, cuBLAS and PyTorch.
. test/support/tap.sh
. test/support/error_paths.sh
PATH=$BUILD/test/gpu:$PATH
SOURCE=$ROOT/test/gpu/error_cases.cu
ulimit -c 0

# A sweep's JSON is too long for the excerpt that a failure prints.
list_rows() {
    python3 -c "import json, sys
for line in open(sys.argv[1]):
    x = json.loads(line) if line.startswith('{') else {'evidence': line.strip()}
    print(x.get('outcome', ''), x.get('fail', ''), x.get('library', ''), x.get('evidence', x), sep=' | ')" "$1"
}

# rows_hold FILE CONDITION: in Python, on the sweep's `rows` and `totals`.
rows_hold() {
    python3 -c "import json, sys
*rows, totals = [json.loads(line) for line in open(sys.argv[1]) if line.startswith('{')]
assert rows and ($2)" "$1" 2>/dev/null && return
    echo "not true of $1: $2"
    list_rows "$1"
    return 1
}

sweep_into() { timeout 100 cucheck sweep --json "${@:2}" >"$1" 2>&1 || true; }

test_the_runtime_returns_each_injected_status_from_its_own_line() {
    sweep_into rows -j 8 error_cases each_call
    rows_hold rows "[x['call'] for x in rows if not x['fault']] == '''cudaMalloc cudaMallocPitch cudaMallocManaged cudaMallocHost
        cudaHostRegister cudaMallocArray cudaStreamCreate cudaEventCreate cudaMallocAsync cudaMemcpyToSymbol cudaMemcpy cudaMemcpyAsync
        cudaMemcpy2D cudaMemset cudaLaunchKernel cudaLaunchKernel cudaGraphInstantiate cudaGraphLaunch'''.split()"
    rows_hold rows "all(x['outcome'] == 'reported' and 'status %d at' % x['code'] in x['evidence'] for x in rows)"
    rows_hold rows "all(any('at line %d\"' % f['line'] in x['evidence'] for f in x['backtrace']) for x in rows if not x['fault'])"
    rows_hold rows "sum(x['fault'] for x in rows) == 2 and totals['healthy_leaks'] == 0"
}

test_calls_are_counted_as_the_program_makes_them() {
    expect 0 cucheck run --fail cudaMalloc error_cases statuses
    has 'statuses 2 0 0 2 0 0 0.'
    expect 0 cucheck run --fail cudaMalloc:2=cudaErrorUnknown error_cases statuses
    has 'statuses 0 999 0 999 0 0 0.'
    expect 125 cucheck run --fail cudaMalloc:5 error_cases statuses
    has 'only 4 matched'
}

test_a_fault_shows_at_the_wait_and_stays() {
    expect 0 timeout 20 cucheck run --fail fault error_cases statuses
    has 'statuses 0 0 0 0 0 700 700.'
    lacks ': error: '
}

test_a_leak_behind_an_exception_and_an_unchecked_copy() {
    sweep_into rows -j 3 error_cases bad_paths
    rows_hold rows "[x['outcome'] for x in rows] == ['recovered', 'leaked', 'ignored']"
}

test_each_kind_of_object_leaks() {
    expect 1 cucheck run --leaks --json error_cases forgets
    grep -ao '"causes":\["[^"]*' output >causes || true
    for kind in 'device buffer of 1 MiB' 'device buffer of 1024 bytes' 'managed buffer' 'pinned buffer' 'registered buffer' \
        'stream-ordered buffer' 'CUDA array' 'stream was' event graph 'executable graph'; do
        grep -qF "\"1 $kind" causes || { cat causes && fail "no leak of 1 $kind:"; }
    done
    [ "$(wc -l <causes)" = 11 ] || { cat causes && fail "not 11 leaks:"; }
    json "r['line'] == $(line_of plain)"
}

test_a_reset_a_destructor_and_cublas_leave_no_leak() {
    for name in resets frees_at_exit with_cublas; do
        expect 0 cucheck run --leaks error_cases $name
        [ ! -s output ] || fail "$name is not quiet:"
    done
}

test_cublas_fails_with_its_inner_calls() {
    expect 8 cucheck run --fail 'allocation@cublasCreate+' error_cases with_cublas
    has "at line $(line_of create)"
    expect 8 cucheck run --fail "launch@$(place_of gemm)+" error_cases with_cublas
    has "at line $(line_of gemm)"
}

test_a_linked_program_needs_no_command() {
    local line
    line=$(grep -n 'cublasCreate' "$ROOT/examples/matrixMul.c" | cut -d: -f1)
    CUCHECK_FORMAT=json CUCHECK_FAIL="allocation@matrixMul.c:$line+" expect 1 "$BUILD/examples/matrixMul"
    json "reports[-1]['library'] == 'cuBLAS' and len(reports[-1]['causes']) == 1 and 'was injected' in reports[-1]['causes'][0]"
    CUCHECK_FORMAT=json CUCHECK_FAIL=launch expect 1 "$BUILD/examples/silentBugs"
    json "reports[-1]['code'] == 701 and len(reports[-1]['causes']) == 1 and 'was injected' in reports[-1]['causes'][0]"
    CUCHECK_LEAKS=1 expect 0 "$BUILD/examples/simpleCUFFT"
    lacks cucheck
}

# What NVIDIA's libraries do about their own inner failures is not ours to fix.
test_the_examples_have_no_bad_path() {
    local names=(matrixMul gpuTimer simpleCUFFT silentBugs) status=0
    for name in "${names[@]}"; do
        sweep_into "$name" -j 4 --timeout 40 "$BUILD/examples/$name" &
    done
    wait
    for name in "${names[@]}"; do
        rows_hold "$name" "len(rows) >= 6 and totals['healthy_leaks'] == 0 and all(x['outcome'] in ('reported', 'recovered')
            for x in rows if x['fault'] or x.get('library', 'libcucheck') == 'libcucheck')" || status=1
    done
    return $status
}

test_pytorch_runs_out_of_memory_and_does_not_leak() {
    python3 -c 'import importlib.util as u; assert u.find_spec("torch")' || skip "no PyTorch"
    unset PYTORCH_CUDA_ALLOC_CONF PYTORCH_ALLOC_CONF PYTORCH_NO_CUDA_MEMORY_CACHING
    cat >script.py <<'END'
import torch
small = torch.ones(64, 64, device="cuda")
large = torch.empty(1 << 26, device="cuda")
with torch.cuda.stream(torch.cuda.Stream()):
    torch.cuda.Event().record()
pinned = torch.ones(8).pin_memory()
print("sum", int((small @ small).sum().item()))
END
    timeout 100 cucheck run --leaks python3 script.py >healthy 2>&1 &
    local healthy=$! status=0
    expect 1 timeout 100 cucheck run --json --fail cudaMalloc@script.py:3 python3 script.py
    has OutOfMemoryError
    json "[x['origin'] for x in reports] == ['injection', 'call'] and r['line'] == 3"
    json "len(reports[1]['causes']) == 1 and 'was injected' in reports[1]['causes'][0]"
    wait $healthy || status=$?
    mv healthy output
    [ $status = 0 ] || fail "--leaks gave status $status:"
    has 'sum 262144'
    lacks 'freed'
}

run_tests
