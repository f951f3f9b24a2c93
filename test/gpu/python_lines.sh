#!/usr/bin/env bash
# A Python user's own line leads a report, under the real frameworks.
# shellcheck disable=SC2016 # backquotes are text
. test/support/tap.sh
ulimit -c 0
SCRIPT=$ROOT/test/gpu/python_lines.py
RUNS=$(mktemp -d)
trap 'rm -rf "$RUNS"' EXIT

needs() { python3 -c "import importlib.util as u; assert u.find_spec('$1')" || skip "no $1"; }
place_of() { echo "python_lines.py:$(grep -nE "# line: (.*, )?$1(,|\$)" "$SCRIPT" | cut -d: -f1)"; }

# run_case CASE [OPTION]
run_case() {
    timeout 120 cucheck run "${@:2}" python3 "$SCRIPT" "$1" >"$RUNS/$1${2-}" 2>&1
    echo "status $?" >>"$RUNS/$1${2-}"
}

# Importing and compiling take most of the time, so the cases run side by side, before the tests.
run_cases() {
    export TORCHINDUCTOR_CACHE_DIR=$RUNS/inductor TRITON_CACHE_DIR=$RUNS/triton
    run_case compiled &
    (run_case backward && run_case label && run_case cupy_raw) &
    (run_case backward_on_a_thread && run_case label --no-dump && run_case numba_jit) &
    (run_case backward_on_the_caller && run_case triton_halves) &
    wait
    # Beside other processes that fault, the driver gives up some dumps. Those cases run again, alone.
    for file in "$RUNS"/*; do
        ! grep -qs 'the driver wrote no dump' "$file" || run_case "${file##*/}"
    done
}

# leads CASE [OPTION]: its line starts the last report, and the note on its exception.
leads() {
    cp "$RUNS/$1${2-}" output
    grep -qx 'status 1' output || fail "$1 has another status:"
    sed -i '/\] Assertion `/d' output
    grep -a ': error: ' output | tail -n 2 | grep -cF "$(place_of "$1"): error: " | grep -qx 2 || fail "$1 has another line:"
    has 'libcucheck has reported a fault on the GPU'
}

test_backward() {
    needs torch
    for name in backward backward_on_a_thread backward_on_the_caller; do
        leads $name
        has "autograd node GatherBackward0, made in spoilt_loss.<locals>.forward ($ROOT/test/gpu/$(place_of $name))"
        has "finish ($ROOT/test/gpu/$(place_of calls_backward))"
    done
}

test_an_assert_with_and_without_a_dump() {
    needs torch
    leads label
    has 'the assertion `t >= 0 && t < n_classes` failed, at '
    has 'launched: nll_loss_forward'
    leads label --no-dump
    has 'the assertion `t >= 0 && t < n_classes` failed, at '
    has 'the first suspect has the name of the function that asserted'
}

test_compiled() {
    needs torch
    leads compiled
    has 'the assertion `index out of bounds'
    has "by torch.compile's cache, that kernel was made from"
}

test_triton() {
    needs triton
    leads triton_halves
    grep -qE 'in 2-byte elements from argument 2, that is index 10995116|elements of 2 bytes' output || fail "not in halves:"
}

test_cupy() {
    needs cupy
    leads cupy_raw
}

test_numba() {
    needs numba_cuda
    leads numba_jit
}

[ -n "${NO_GPU-}" ] || run_cases
run_tests
