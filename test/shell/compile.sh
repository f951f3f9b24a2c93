#!/usr/bin/env bash
# What the headers do at compile and link time.
. test/support/tap.sh

STRICT=(-Wall -Wextra -Wshadow -Werror -I"$ROOT/include" -I"$ROOT/test")
EVERY=$ROOT/test/programs/every_macro.c

clean_under() {
    for order in -DCUCHECK_FIRST -DCUCHECK_LAST; do
        expect 0 "$@" $order "${STRICT[@]}" -O2 -c "$EVERY" -o every.o
        [ ! -s output ] || fail "$* printed:"
    done
}

test_gcc() { clean_under gcc "${CUDA_FLAGS[@]}" -std=c99 -Wpedantic -Wconversion; }
test_clang() { clean_under clang "${CUDA_FLAGS[@]}" -std=c11 -Wpedantic -Wconversion; }
test_gxx() { clean_under g++ "${CUDA_FLAGS[@]}" -x c++ -std=c++11 -Wpedantic -Wconversion; }
test_clangxx() { clean_under clang++ "${CUDA_FLAGS[@]}" -x c++ -std=c++17 -Wpedantic -Wconversion; }

test_nvcc() {
    for order in -DCUCHECK_FIRST -DCUCHECK_LAST; do
        expect 0 nvcc -x cu -std=c++17 $order -Werror all-warnings -Xcompiler -Wall,-Wextra,-Wshadow,-Werror \
            -I"$ROOT/include" -I"$ROOT/test" -c "$EVERY" -o every.o
    done
}

test_cuda_12() {
    local include=$ROOT/build/cuda12/targets/x86_64-linux/include
    [ -d "$include" ] || skip "scripts/setup --ci fetches CUDA 12's headers"
    grep -q 'define CUDART_VERSION  *12' "$include/cuda_runtime_api.h"
    clean_under gcc -isystem "$include" -DFIVE_LIBRARIES
    clean_under g++ -isystem "$include" -DFIVE_LIBRARIES -x c++
    for language in c c++; do
        expect 0 gcc -x $language -isystem "$include" -I"$ROOT/include/cucheck/compat" -fsyntax-only \
            "$ROOT/test/programs/old_macros.c"
    done
    gcc -E -P -isystem "$include" -DFIVE_LIBRARIES "$ROOT/test/support/vendor_headers.h" |
        "$ROOT/test/support/list-statuses" >vendor_statuses.h
    grep -q CUFFT_PARSE_ERROR vendor_statuses.h
    build gcc -isystem "$include" -DFIVE_LIBRARIES -I. -I"$ROOT/test" "$ROOT/test/unit/status_test.c" \
        "$BUILD/test/harness.o" -lcmocka
    expect 0 ./a.out
}

# These include NVML's header, which the usual toolkit may lack.
test_the_library_builds_with_cuda_12() {
    slow_portability_check
    local include=$ROOT/build/cuda12/targets/x86_64-linux/include
    [ -f "$include/nvml.h" ] || skip "scripts/setup --ci fetches CUDA 12's headers"
    expect 0 find "$ROOT"/lib/{cuda,diagnose,agent,attach,intercept} -name '*.c' -exec \
        gcc -std=c11 -D_GNU_SOURCE "${STRICT[@]}" -I"$ROOT/lib" -isystem "$include" -fsyntax-only {} +
}

test_a_status_of_nvml_picks_its_table() {
    local include=$ROOT/build/cuda12/targets/x86_64-linux/include
    [ -f "$include/nvml.h" ] || skip "scripts/setup --ci fetches CUDA 12's headers"
    printf '#include <cucheck.h>\n#include <nvml.h>\nint main(void) { CUCHECK((nvmlReturn_t)15); }\n' >main.c
    for compiler in gcc g++; do
        build $compiler -isystem "$include" main.c
        expect 1 ./a.out
        has 'main.c:3: error: NVML: NVML_ERROR_GPU_IS_LOST (15)'
        lacks cause:
    done
}

test_checks_in_a_c99_inline_function() {
    cat >inline.c <<'END'
#include <cucheck.h>
#include <cutil.h>
#include <helper_cuda.h>
inline int step(cudaStream_t stream)
{
    CUCHECK_SCOPED_SINK(cucheck_log_sink(NULL));
    CUCHECK_SCOPED_TIMER(timer, NULL);
    CUCHECK_SCOPED_EVENT(event);
    CUCHECK(cucheck_timer_start(timer, stream));
    CUCHECK_LAUNCH(cucheck_event_record(event, stream));
    checkCudaErrors(cudaFree(NULL));
    getLastCudaError("step");
    CUDA_SAFE_CALL(cudaFree(NULL));
    CUCHECK(CUCHECK_TRY(cudaFree(NULL)));
    return CUCHECK_TRY_AS(CUCHECK_LIB_CUFFT, 1);
}
extern int step(cudaStream_t stream);
END
    for compiler in gcc clang; do
        # With the last line, the function is no longer only inline.
        for lines in -1 -0; do
            head -n $lines inline.c >part.c
            expect 0 $compiler -std=c99 -Wpedantic "${STRICT[@]}" "${CUDA_FLAGS[@]}" -I"$ROOT/include/cucheck/compat" -c part.c
            [ ! -s output ] || fail "$compiler printed:"
        done
    done
}

test_each_header_stands_alone() {
    for header in "$ROOT"/include/cucheck/*.h "$ROOT"/include/cucheck/compat/*.h; do
        expect 0 g++ -x c++ "${STRICT[@]}" "${CUDA_FLAGS[@]}" -fsyntax-only -include "$header" /dev/null
        [[ $header == *gpu_timer.h ]] ||
            expect 0 gcc -x c -std=c99 "${STRICT[@]}" "${CUDA_FLAGS[@]}" -fsyntax-only -include "$header" /dev/null
    done
}

test_no_cuda_header_is_included() {
    expect 0 gcc -I"$ROOT/include" -M -x c "$ROOT/include/cucheck.h"
    ! grep -E 'cuda|driver_types' output
}

test_an_integer_is_refused_with_advice() {
    for type in int unsigned; do
        for headers in '' '#include <cufft.h>'; do
            printf '%s\n#include <cucheck.h>\nvoid f(%s s) { CUCHECK(s); }\n' "$headers" $type >plain.c
            for compiler in gcc clang 'g++ -x c++'; do
                # shellcheck disable=SC2086
                expect 1 $compiler -I"$ROOT/include" "${CUDA_FLAGS[@]}" -fsyntax-only plain.c
                has 'for a plain integer use'
            done
        done
    done
}

test_exports_are_the_listed_ones() {
    nm -D --defined-only "$BUILD/lib/libcucheck.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | LC_ALL=C sort >shared
    nm -g --defined-only "$BUILD/lib/libcucheck.a" | awk 'NF == 3 { print $3 }' | LC_ALL=C sort >static
    diff "$ROOT/test/abi/exports.txt" shared
    diff shared static
    expect 0 readelf -d "$BUILD/lib/libcucheck.so"
    lacks libcuda
}

run_tests
