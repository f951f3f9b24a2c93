#!/usr/bin/env bash
# Each write that the simulator predicts is made by the GPU, with the predicted value.
. test/support/tap.sh
. test/support/simulator.sh

if [ -z "${NO_GPU-}" ]; then
    NATIVE=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | tr -d .)
    for target in "$NATIVE" "${NATIVE}G"; do compile_cubins "$target" & done
    build_cases nvcc -DON_GPU
    wait
fi

confirm() {
    check_target "$@"
    grep -qE '^[0-9]{4,} writes confirmed' output || fail "too few writes were compared:"
}

test_code_for_this_gpu() { confirm "$NATIVE"; }
test_a_debug_build() { confirm "${NATIVE}G"; }

# As when the driver compiles a program's PTX, and the only cubin is nvcc's default.
test_code_for_an_older_gpu() { confirm 75 "$NATIVE"; }

run_tests
