#!/usr/bin/env bash
# The numbers of calls that the runtime or cuFFT refuses by itself, with a stand-in for those.
. test/support/tap.sh
SOURCE=$ROOT/test/programs/refused.c

# program OPTION...
program() {
    gcc -DRUNTIME "${CUDA_FLAGS[@]}" "$@" -c "$SOURCE" -o runtime.o
    build gcc -g -I"$ROOT/test" "$@" "$SOURCE" runtime.o -o refused
}

test_the_numbers_are_a_cause() {
    for options in -O0 -O2 '-O2 -flto' -DCUDA_API_PER_THREAD_DEFAULT_STREAM; do
        # shellcheck disable=SC2086
        program $options
        expect 0 ./refused healthy
        expect 1 ./refused source_pitch
        has "cause:   its rows are 64 bytes wide, but the source's pitch is only 16"
        expect 1 ./refused past_symbol
        has 'it copies 4 bytes from offset 18446744073709551614 on, but the variable has only 4'
        expect 1 ./refused odd_input
        has 'its input starts at 0x'
    done
}

test_right_numbers_and_other_calls_are_not_blamed() {
    program
    for name in one_row_to_null symbol_from_null after_another_call odd_input_and_no_plan; do
        expect 1 ./refused $name
        lacks cause:
        lacks 'has only'
        lacks 'multiple'
    done
}

test_a_call_that_the_check_does_not_name_is_a_hint() {
    program
    expect 1 ./refused behind_a_function
    has 'hint:    cudaMemcpyToSymbol has just failed with that status, and may be the call: it copies 40 bytes'
    lacks cause:
}

test_a_program_can_do_without() {
    program -DCUCHECK_NO_WRAPPERS
    expect 1 ./refused source_pitch
    lacks cause:
}

test_a_stack_has_no_frame_of_a_wrapper() {
    cat >traced.c <<'END'
#include <cuda_runtime_api.h>
#include <cucheck.h>
int main(void) { return (int)cudaMemset2D(NULL, 0, 0, 0, 0); }
END
    printf '#include <cucheck.h>\nint cudaMemset2D(void) { CUCHECK_CUDA(1); return 0; }\n' >inner.c
    build gcc -g traced.c inner.c -o traced
    expect 1 ./traced
    has 'traced.c:3)'
    lacks refusals.h
}

run_tests
