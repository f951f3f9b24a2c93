#!/usr/bin/env bash
# What was built against release 1.0, or stored by it, still works.
. test/support/tap.sh
RELEASE=2d4428d
STORED=$ROOT/test/abi/reports-v1.jsonl

# Runs test/programs/released.c, built as ./released, and compares its reports with the stored ones.
gives_the_stored_reports() {
    mkdir here_instead_
    { yes '' | head -n 60 && echo 'assert(index == 0);'; } >here_instead_/fault_kernels.cu
    LC_ALL=C sed 's|/src/test/gpu|here_instead_|' "$ROOT/test/dumps/assert.nvcudmp" >dump
    LD_LIBRARY_PATH=$BUILD/lib:$BUILD/test/modern CUCHECK_TRACE=1 CUCHECK_FORMAT=json SLURM_PROCID=3 \
        expect 0 ./released dump
    mv output reports
    expect 0 python3 "$ROOT/test/support/same_reports.py" "$STORED" reports
}

test_json_keeps_every_released_field() {
    build gcc -g -I"$ROOT/test" "$ROOT/test/programs/released.c" "$BUILD/test/modern/libcuda.so.1" -o released
    gives_the_stored_reports
    sed 's/"free_bytes"/"free"/' reports >renamed
    expect 1 python3 "$ROOT/test/support/same_reports.py" "$STORED" renamed
}

test_every_field_of_the_manual_is_stored() {
    # shellcheck disable=SC2016
    sed -n '/^| Always present/,/^| Since 1.1/s/^| \(`[^|]*\)|.*/\1/p' "$ROOT/docs/reports.md" | grep -oE '\w+' >fields
    [ "$(wc -l <fields)" = 38 ] || fail "the manual has $(wc -l <fields) fields"
    while read -r field; do
        grep -q "\"$field\":" "$STORED" || fail "$field is not stored"
    done <fields
}

# The release's headers, and in old/ a library with its names and versions, which is all that a
# program takes from the one that it is linked with.
unpack_release() {
    git -C "$ROOT" cat-file -e $RELEASE 2>/dev/null || skip "no git history"
    git -C "$ROOT" archive $RELEASE include test lib/exports.map | tar x
    mkdir old
    sed 's/.*/void &(void) {}/' test/abi/exports.txt >names.c
    gcc -shared names.c -Wl,-soname,libcucheck.so.1,--version-script=lib/exports.map -o old/libcucheck.so
    OLD=(-g -O2 -D_GNU_SOURCE -Iinclude -Iinclude/cucheck/compat "${CUDA_FLAGS[@]}" -Lold -lcucheck)
}

test_a_program_of_the_release_gives_the_same_reports() {
    unpack_release
    gcc -I"$ROOT/test" "$ROOT/test/programs/released.c" "$BUILD/test/modern/libcuda.so.1" "${OLD[@]}" -o released
    gives_the_stored_reports
}

test_the_releases_own_tests_pass_unrebuilt() {
    unpack_release
    gcc -c -Itest test/support/harness.c "${OLD[@]}"
    for test in check report compat sink; do
        gcc -Itest "test/unit/${test}_test.c" harness.o "${OLD[@]}" -lcmocka -lpthread -ldl -lm -o $test
    done
    g++ -Itest -x c++ test/unit/cpp_test.cu -x none harness.o "${OLD[@]}" -lcmocka -lpthread -o cpp
    for test in check report compat sink cpp; do
        LD_LIBRARY_PATH=$BUILD/lib expect 0 ./$test
        has 'ok 1 '
    done
}

run_tests
