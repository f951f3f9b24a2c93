#!/usr/bin/env bash
# --strict, --expect and cucheck_add_test: nvcc's own code, on a fake runtime and the fake driver.
. test/support/tap.sh
. test/support/strict_cases.sh
FAKES=$(mktemp -d)
trap 'rm -rf "$FAKES"' EXIT
DRIVER=$BUILD/test/modern/libcuda.so.1
export LD_LIBRARY_PATH=$FAKES:$BUILD/test/modern FAKE_DUMP=$ROOT/test/dumps/one_too_far.nvcudmp
PATH=$FAKES:$PATH
[ "$(uname -m)" = x86_64 ] || NO_GPU=1 # which skips them all

compile() { nvcc -std=c++17 -g -DWITHOUT_LIBRARIES -I"$ROOT/test" -c "$SOURCE" -o "$@"; }
link_with() { g++ -o "$1" "${@:2}" "$DRIVER" -pthread; }
gcc -c -fPIC -I"$ROOT/test" "${CUDA_FLAGS[@]}" "$ROOT/test/support/small_runtime.c" -o "$FAKES/runtime.o"
compile "$FAKES/unread.o" -O2
link_with "$FAKES/unread" "$FAKES"/{unread,runtime}.o

# linked NAME STATEMENTS: a C program that links the library.
linked() {
    printf '#include <cucheck.h>\n#include <cuda_runtime_api.h>\n#include <stdlib.h>
        int main(void) { void *p = 0; CUCHECK(cudaMalloc(&p, 100)); %s; return 0; }\n' "$2" >"$1.c"
    build gcc -g -w "$1.c" "$FAKES/runtime.o" "$DRIVER" -o "$1"
}

finds_and_spares() {
    is_unread "$1" drops_launch cudaErrorInvalidValue cudaLaunchKernel launch
    is_unread "$1" drops_allocation cudaErrorMemoryAllocation cudaMalloc allocation
    expect 1 cucheck run --strict "$1" drops_returned
    has 'never read from cudaMemcpy'
    PROGRAM=$1 each_of stays_quiet "${READERS[@]}"
}

test_other_builds_and_the_shared_runtime() {
    finds_and_spares unread
    compile plain.o -O0 -Xcompiler -fstack-protector-all,-fcf-protection
    link_with unoptimised -no-pie plain.o "$FAKES/runtime.o"
    finds_and_spares "$PWD/unoptimised"
    link_with libcudart.so.0 -shared -s "$FAKES/runtime.o"
    link_with shared "$FAKES/unread.o" "$PWD/libcudart.so.0"
    finds_and_spares "$PWD/shared"
}

# So that the instruction which is changed lies across the end of a cache line, in each way.
test_the_runtime_at_any_alignment() {
    local bytes
    for bytes in $(seq 64); do
        printf '.text\n.balign 64\n.skip %d\n.section .note.GNU-stack,""\n' "$bytes" | as -o padding.o
        link_with padded "$FAKES/unread.o" padding.o "$FAKES/runtime.o"
        PROGRAM=./padded stays_quiet reads_last_error
    done
}

test_a_stripped_program_is_not_judged() {
    strip "$FAKES/unread" -o stripped
    expect 0 cucheck run --strict ./stripped drops_launch
    has 'could not be checked'
    lacks 'error:'
}

# No GPU is needed to ask for the last error.
test_the_real_runtimes_reads_can_be_counted() {
    cat >counts.c <<'END'
#include "agent/calls/call_counter.h"
#include <cuda_runtime_api.h>
int main(void)
{
    const cudaError_t before = cudaPeekAtLastError();
    const call_counter *get = count_calls_of(cudaGetLastError), *peek = count_calls_of(cudaPeekAtLastError);
    cudaFree(0);
    return !(get && peek && !*get && !*peek && cudaPeekAtLastError() == before && cudaGetLastError() == before &&
             cudaGetLastError() == before && *get == 2 && *peek == 1);
}
END
    local runtime
    for runtime in cudart_static cudart; do
        gcc -fPIE -pie -I"$ROOT/lib" "${CUDA_FLAGS[@]}" counts.c "$BUILD/obj/internals.a" -L"$CUDA_HOME/lib64" -l$runtime -ldl -lrt -pthread -o counts
        LD_LIBRARY_PATH=$BUILD/test/stub:$CUDA_HOME/lib64 expect 0 ./counts
    done
}

test_a_status_kept_across_a_call_is_not_dropped() {
    cat >kept.c <<'END'
#include <cuda.h>
__attribute__((noinline)) static void count(volatile int *calls) { *calls = 1; }
int main(int argc, char **argv)
{
    static volatile int calls;
    CUresult status = cuMemFree(64);
    count(&calls);
    return argc > 1 ? 0 : status == CUDA_SUCCESS;
}
END
    gcc -O2 -g "${CUDA_FLAGS[@]}" kept.c "$DRIVER" -o kept
    expect 0 cucheck run --strict ./kept
    is_quiet kept
    gcc -O2 -g "${CUDA_FLAGS[@]}" -x c <(sed 's/return .*/return 0;/' kept.c) -x none "$DRIVER" -o dropped
    expect 1 cucheck run --strict --json ./dropped
    json "(r['origin'], r['name'], r['call'], r['line']) == ('unread', 'CUDA_ERROR_INVALID_VALUE', 'cuMemFree', 6)"
    lacks cudaGetLastError
}

test_a_librarys_own_failure_is_no_finding() {
    echo '#include <cuda.h>
        int cublasTidy(void) { cuMemFree(64); return 0; }' | gcc -shared -fPIC "${CUDA_FLAGS[@]}" -x c - -x none "$DRIVER" -o libcublas.so.0
    echo 'int cublasTidy(void); int main(void) { return cublasTidy(); }' | gcc -g -x c - -x none "$PWD/libcublas.so.0" -o user
    expect 0 cucheck run --strict ./user
    is_quiet user
}

test_code_that_does_not_load() {
    echo 'int cuLibraryGetKernel(void) { return 209; }' | gcc -shared -fPIC -x c - -o libloader.so
    link_with no_code "$FAKES"/{unread,runtime}.o -Wl,--no-as-needed "$PWD/libloader.so"
    is_unread ./no_code is_healthy cudaErrorNoKernelImageForDevice cudaLaunchKernel good_launch
}

test_the_list_of_checks() {
    expect 0 cucheck run --strict=guard unread drops_launch
    expect 1 cucheck run --strict=' Guard, CALLS ' unread drops_launch
    CUCHECK_STRICT=calls expect 1 cucheck run unread drops_launch
    CUCHECK_STRICT=off expect 0 cucheck run unread drops_launch
    expect 125 cucheck run --strict=calls,cals true
    has '"cals" is no check; choose from calls, guard'
    expect 125 cucheck run --strict= true
    has 'names no check'
    CUCHECK_STRICT=$'\e[1m' expect 125 cucheck run true
    lacks $'\e'
}

test_the_guard_is_one_of_them() {
    linked overrun '((char *)p)[100] = 1; cudaFree(p)'
    expect 1 cucheck run --strict ./overrun
    has CUCHECK_ERROR_OVERRUN
    CUCHECK_STRICT=1 expect 1 ./overrun
    has CUCHECK_ERROR_OVERRUN
    CUCHECK_RECORD=1 expect 0 cucheck run --strict --expect CUCHECK_ERROR_OVERRUN ./overrun
    expect 139 cucheck run --strict=calls ./overrun # the fake driver's own buffers cannot be touched
}

test_the_variable_in_a_linked_program() {
    linked drops 'cudaFree((char *)p + 8)'
    expect 0 ./drops
    CUCHECK_STRICT=1 expect 1 ./drops
    has 'never read from cudaFree'
    CUCHECK_STRICT=odrer expect 125 ./drops
    has '"odrer" is no check'
    linked reads 'CUCHECK_TRY(cudaFree((char *)p + 8))'
    CUCHECK_STRICT=1 expect 0 ./reads
    lacks 'never read'
}

test_a_check_that_has_reported_gets_no_note() {
    linked fatal 'CUCHECK(cudaFree((char *)p + 8))'
    expect 1 cucheck run ./fatal
    lacks note:
    expect 4 cucheck run --trace unread exits
    lacks note:
}

test_cuda_must_start() {
    FAKE_DRIVER=no_device expect 0 cucheck run unread skips
    FAKE_DRIVER=no_device expect 1 cucheck run --strict=guard unread skips
    has 'CUDA_ERROR_NO_DEVICE (100) from cuInit'
    has 'Unable to enumerate'
    has 'exited with 0, but CUDA could not start'
    expect 0 cucheck run --strict sh -c 'FAKE_DRIVER=no_device unread skips; unread skips'
    expect 0 cucheck run --strict true
    LD_LIBRARY_PATH=$BUILD/test/stub expect 1 cucheck run --strict true
    has "the toolkit's stub"
    expect 127 cucheck run --strict no-such-program

    echo '#include <cucheck.h>
        int main(void) { return !cucheck_version() || cuInit(0) < 0; }' >skips.c
    build gcc -w -include cuda.h skips.c "$DRIVER" -o skips
    CUCHECK_STRICT=1 expect 0 ./skips
    CUCHECK_STRICT=1 FAKE_DRIVER=no_device expect 1 ./skips
    has 'CUDA did not start'
}

test_a_report_can_be_expected() {
    local text
    for text in cudaErrorInvalidValue ' cuda_error_invalid_value ' 1 'block DIMENSIONS' "unread.cu:$(line_of launch)"; do
        expect 0 cucheck run --strict --expect "$text" unread drops_launch
    done
    for text in cudaErrorInvalidDevice 'a later wait' "unread.cu:$(line_of launch | cut -c1)"; do
        expect 1 cucheck run --strict --expect "$text" unread drops_launch
        has "a report with \"$text\" was expected, and none came; there was one of cudaErrorInvalidValue"
    done
    expect 1 cucheck run --expect cudaErrorInvalidValue unread is_healthy
    expect 0 cucheck run --expect cudaErrorInvalidValue unread aborts
    expect 125 cucheck run --expect ' ' true
}

test_an_expected_report_excuses_nothing_else() {
    expect 1 cucheck run --strict --expect cudaErrorMemoryAllocation unread drops_allocation
    has 'so did a finding that was not expected'
    expect 0 cucheck run --strict --expect cudaErrorMemoryAllocation --expect cudaMemcpy unread drops_allocation
    expect 1 cucheck run --fail launch --expect cudaErrorLaunchOutOfResources unread is_healthy
    has 'none came'
    linked crashes 'CUCHECK_TRY(cudaFree((char *)p + 8)); *(volatile int *)0 = 1'
    expect 1 cucheck run --expect cudaErrorInvalidValue ./crashes
    has 'signal 11'
    linked leaks 'CUCHECK_TRY(cudaFree((char *)p + 8))'
    expect 0 cucheck run --expect cudaErrorInvalidValue ./leaks
    expect 1 cucheck run --leaks --expect cudaErrorInvalidValue ./leaks
}

test_a_fault_fails_the_run_unless_it_is_expected() {
    cat >faults.py <<'END'
import fake_work
fake_work.launch(is_faulty=True)
fake_work.cuda.cuStreamSynchronize(None)
END
    export PYTHONPATH=$ROOT/test/python PYTHONDONTWRITEBYTECODE=1 FAKE_DUMP=$ROOT/test/dumps/finished_warp.nvcudmp
    expect 0 cucheck run python3 faults.py
    expect 1 cucheck run --strict=calls python3 faults.py
    expect 0 cucheck run --strict --expect last_store python3 faults.py
    expect 1 cucheck run --strict --expect cudaErrorAssert python3 faults.py
    sed -i "1i import ctypes; ctypes.CDLL('$BUILD/lib/libcucheck.so')" faults.py # which then makes the report
    CUCHECK_BLAME=1 expect 0 cucheck run --expect last_store python3 faults.py
    CUCHECK_BLAME=1 expect 1 cucheck run --expect cudaErrorAssert python3 faults.py
}

test_cucheck_add_test() {
    expect 0 make -C "$ROOT" install BUILD="$BUILD" PREFIX="$PWD/a prefix"
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.16)
project(user CXX)
find_package(cucheck REQUIRED)
add_executable(solver $FAKES/unread.o $FAKES/runtime.o)
set_target_properties(solver PROPERTIES LINKER_LANGUAGE CXX)
target_link_libraries(solver $DRIVER pthread)
enable_testing()
cucheck_add_test(NAME good_healthy COMMAND solver is_healthy)
cucheck_add_test(NAME good_without_calls CHECKS guard COMMAND solver drops_launch)
cucheck_add_test(NAME good_expected EXPECT "block dimensions" cudaErrorInvalidValue COMMAND solver drops_launch)
cucheck_add_test(NAME good_injected FAIL "cudaMalloc#1" LEAKS EXPECT cudaErrorMemoryAllocation COMMAND solver is_healthy)
cucheck_add_test(NAME good_words OPTIONS --hang 60 WORKING_DIRECTORY /
  COMMAND sh -c [=[test "\$CUCHECK_HANG \$PWD \$0" = "60 / a; b"]=] "a; b")
cucheck_add_test(NAME bad_unread COMMAND solver drops_launch)
cucheck_add_test(NAME bad_leak LEAKS COMMAND solver is_healthy)
cucheck_add_test(NAME bad_expectation EXPECT "one; two" COMMAND solver is_healthy)
if(WRONG)
  cucheck_add_test(NAME wrong LEAK COMMAND solver)
endif()
END
    expect 0 cmake -B build -DCMAKE_PREFIX_PATH="$PWD/a prefix"
    expect 0 cmake --build build
    expect 0 env -C build ctest -R good --output-on-failure
    has '0 tests failed out of 5'
    expect 8 env -C build ctest -R bad --output-on-failure
    has '3 tests failed out of 3'
    has 'never read from cudaLaunchKernel'
    has CUCHECK_ERROR_LEAK
    has '"one; two" was expected'
    expect 1 cmake -B build -DWRONG=1
    has 'does not know these arguments'
}

# An extension with a runtime of its own, as nvcc builds it.
use_extension() {
    . "$ROOT/test/support/wheel.sh"
    export PYTHONPATH=$ROOT/build/packaging
    use_wheel python/fake_work.py
    echo '#include <cuda_runtime_api.h>
        int drop(void) { void *p; cudaMalloc(&p, 64); cudaFree((char *)p + 8); return 0; }
        void clear(void) { cudaGetLastError(); }' >extension.c
    gcc -g -shared -fPIC "${CUDA_FLAGS[@]}" extension.c "$FAKES/runtime.o" "$DRIVER" -o extension.so
}

test_enable_sets_the_status() {
    use_extension
    local start='import ctypes, cucheck; cucheck.enable("--strict"); it = ctypes.CDLL("./extension.so"); it.drop()'
    expect 1 python3 -c "$start"
    has 'extension.c:2: error: CUDA runtime: cudaErrorInvalidValue (1) never read from cudaFree'
    expect 0 python3 -c "$start; it.clear()"
    is_quiet Python
    FAKE_DRIVER=no_device expect 1 python3 -c "$start; it.clear()"
    has 'CUDA did not start'
}

test_a_finding_fails_its_own_test() {
    use_extension
    cat >test_it.py <<'END'
import ctypes
it = ctypes.CDLL("./extension.so")
def test_drops_failure(): it.drop()
def test_next_passed(): pass
def test_reads_passed(): it.drop(); it.clear()
END
    run_pytest 1 --cucheck --cucheck-options=--strict test_it.py
    has '1 failed, 2 passed'
    junit 3 'drops_failure=never read from cudaFree'
    run_pytest 0 --cucheck test_it.py
    FAKE_DRIVER=no_device run_pytest 4 --cucheck-options=--strict test_it.py
    has CUDA_ERROR_NO_DEVICE
    run_pytest 4 --cucheck-options='--expect 700' test_it.py
    has cucheck_expect_fault
}

run_tests
