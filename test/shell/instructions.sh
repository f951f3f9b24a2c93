#!/usr/bin/env bash
# The library reads machine code as NVIDIA's disassembler does.
. test/support/tap.sh
PATH=$PATH:$BUILD/nvdisasm/bin

test_against_nvdisasm() {
    slow_portability_check
    command -v nvdisasm || skip "no nvdisasm"
    gcc -I"$ROOT/lib" "$ROOT/test/programs/decode.c" "$ROOT/lib/dump/instruction.c" -o decode
    for sm in $(nvcc --list-gpu-code | grep -xE 'sm_(75|80|90|100|120)'); do
        nvcc -cubin -arch="$sm" "$ROOT/test/programs/many_instructions.cu" -o "many.$sm.cubin"
    done
    expect 0 python3 "$ROOT/test/support/compare_decoding.py" ./decode ./*.cubin
    [ ! -f many.sm_100.cubin ] || [[ $(nvcc --version) == *'release 12.8'* ]] ||
        nvdisasm many.sm_100.cubin | grep -q 'LDG.*\.256' || fail "no 256-bit load was compared"
}

run_tests
