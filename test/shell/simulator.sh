#!/usr/bin/env bash
# The simulator finds the accesses that the host works out, and none that are uncertain.
. test/support/tap.sh
. test/support/simulator.sh
PATH=$PATH:$BUILD/nvdisasm/bin
build_cases g++

test_sm_75() { check_target 75; }
test_sm_90() { check_target 90; }
test_a_debug_build() { check_target 90G; }

test_sm_120() {
    nvcc --list-gpu-code | grep -qx sm_120 || skip "this nvcc has no sm_120"
    check_target 120
}

test_every_gpu_with_and_without_debugging() {
    slow_portability_check
    for sm in $(nvcc --list-gpu-code | grep -xE 'sm_(75|8.|90|1[0-2].)') sm_90a; do
        check_target "${sm#sm_}"
    done
    check_target 75G
    [ ! -f "$WORK/kernels.120.cubin" ] || check_target 120G
}

test_damaged_cubins() {
    for target in 90 90G; do
        compile_cubins $target
        expect 0 timeout 100 "$WORK/cases" "$WORK/kernels.$target.cubin" - damage
    done
}

test_damaged_cubins_under_sanitizers() {
    slow_portability_check
    local options=(-O1 -g '-fsanitize=address,undefined' -fno-sanitize-recover=all -I"$ROOT/lib")
    gcc "${options[@]}" -c "$ROOT"/lib/simulator/*.c
    g++ -std=c++17 "${options[@]}" ./*.o -x c++ "$ROOT/test/programs/simulator_cases.cu" -o cases
    for target in 75 90G; do
        compile_cubins $target
        expect 0 ./cases "$WORK/kernels.$target.cubin" - damage "${CASES[@]}"
    done
}

test_against_nvdisasm() {
    slow_portability_check
    command -v nvdisasm || skip "no nvdisasm"
    gcc -I"$ROOT/lib" "$ROOT/test/programs/simulator_decode.c" "$BUILD/obj/internals.a" -o decode
    for sm in $(nvcc --list-gpu-code | grep -xE 'sm_(75|80|90|100|120)'); do
        compile_cubins "${sm#sm_}"
        nvcc -cubin -arch="$sm" "$ROOT/test/programs/many_instructions.cu" -o "many.$sm.cubin"
    done
    expect 0 python3 "$ROOT/test/support/simulator_decoding.py" ./decode ./*.cubin "$WORK"/*.cubin
}

run_tests
