#!/usr/bin/env bash
# Other drivers, headers and C libraries, which scripts/setup --ci fetches. A real driver runs as far
# as cuInit without a GPU.
. test/support/tap.sh
ulimit -c 0

needs() { [ -e "$ROOT/build/$1" ] || skip "scripts/setup --ci fetches build/$1"; }

# on_driver FOLDER COMMAND...: never as root, for whom the driver would make device files.
on_driver() {
    local as_nobody=()
    [ "$(id -u)" != 0 ] || as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    expect 1 "${as_nobody[@]}" env TMPDIR=/tmp LD_LIBRARY_PATH="$PWD/$1:$PWD/lib" "${@:2}"
}

# take_driver FOLDER: with copies of our own files too, since nobody may not be let into the build.
take_driver() {
    needs "drivers/$1"
    [ ! -e /dev/nvidiactl ] || skip "this machine has a driver of its own"
    cp -a "$ROOT/build/drivers/$1" driver
    cp -a "$BUILD/bin" "$BUILD/lib" .
    build gcc -g "$ROOT/test/programs/start_driver.c" "$BUILD/test/stub/libcuda.so.1" -Wl,--enable-new-dtags
    chmod -R a+rX .
}

check_driver() {
    take_driver "$1"
    for way in '' 'bin/cucheck run' 'bin/cucheck run --survive' CUCHECK_BLAME=1 CUCHECK_RECORD=1; do
        # shellcheck disable=SC2086 # a way is a command's words
        on_driver driver $way ./a.out
        has 'CUDA_ERROR_NO_DEVICE (100) from cuInit(0)'
        has 'kernel module'
        lacks WARNING
        lacks warning
    done
    on_driver driver bin/cucheck doctor
    has "for CUDA up to $2"
}

test_driver_535() { check_driver 535 12.2; }
test_driver_550() { check_driver 550 12.4; }
test_the_newest_driver() { check_driver newest/cuda-compat 13; }

test_a_driver_with_no_log_cannot_trace() {
    take_driver 550
    on_driver driver bin/cucheck run --trace ./a.out
    has 'the driver has no log'
}

test_mps_leaves_dumps_off() {
    mkdir mps && mkfifo mps/control
    export CUDA_MPS_PIPE_DIRECTORY=$PWD/mps
    expect 0 cucheck run true
    has 'MPS is running'
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 expect 0 cucheck run true
    lacks MPS
    rm mps/control
    expect 0 cucheck run true
    lacks MPS
}

test_the_tables_hold_against_the_newest_headers() {
    slow_portability_check
    needs newest
    local include=$ROOT/build/newest/include
    gcc -E -P -isystem "$include" "$ROOT/test/support/vendor_headers.h" | "$ROOT/test/support/list-statuses" >vendor_statuses.h
    grep -q ncclTimeout vendor_statuses.h
    build gcc -isystem "$include" -I. -I"$ROOT/test" "$ROOT/test/unit/status_test.c" "$BUILD/test/harness.o" -lcmocka
    expect 0 ./a.out
    expect 0 gcc -std=c11 -D_GNU_SOURCE -Wall -Werror -I"$ROOT/include" -I"$ROOT/lib" -isystem "$include" -fsyntax-only \
        "$ROOT"/lib/{cuda,intercept,agent,agent/*,diagnose/*}/*.c
    expect 0 gcc -Wall -Werror -I"$ROOT/include" -I"$ROOT/test" -isystem "$include" -fsyntax-only "$ROOT/test/programs/every_macro.c"
}

test_npp_is_named_as_the_loaded_one_numbers_it() {
    needs newest
    local newest=$ROOT/build/newest
    {
        printf '#include <cucheck.h>\n#include <npp.h>\n#include <string.h>\nint main(void) { return 0\n'
        grep -oE '^ *NPP_\w+(_ERROR|_WARNING) +=' "$newest/include/nppdefs.h" | grep -v NPP_NO_ERROR | tr -d ' =' |
            sed 's/.*/+ !strstr(CUCHECK_STRING((NppStatus)&), "& (")/'
        echo '; }'
    } >main.c
    build gcc -isystem "$newest/include" main.c
    expect 14 ./a.out
    build gcc -isystem "$newest/include" main.c -Wl,--no-as-needed "$newest"/lib/libnppc.so.*
    LD_LIBRARY_PATH=$newest/lib expect 0 ./a.out
}

test_arm_with_signed_return_addresses() {
    slow_portability_check
    needs arm
    local tool=aarch64-linux-gnu
    local libraries=$ROOT/build/arm/lib/$tool flags=(-O2 -g -mbranch-protection=standard -isystem "$ROOT/build/arm/include")
    expect 0 make -C "$ROOT" -j"$(nproc)" WERROR=1 BUILD="$PWD/arm" CC=$tool-gcc LD=$tool-ld AR=$tool-ar OBJCOPY=$tool-objcopy \
        CFLAGS="${flags[*]}" CPPFLAGS="-isystem $ROOT/build/arm/include -idirafter $ROOT/build/arm/include/$tool" LDFLAGS="-L$libraries -Wl,-rpath-link=$libraries" \
        all "$PWD"/arm/test/{stack_test,check_test,sink_test,modern/libcuda.so.1}
    local run=(qemu-aarch64 -cpu 'max,pauth-impdef=on' -L "/usr/$tool" -E)
    for name in stack check sink; do
        expect 0 "${run[@]}" LD_LIBRARY_PATH="$libraries" arm/test/${name}_test
    done
    $tool-gcc "${flags[@]}" "${CUDA_FLAGS[@]}" -D_GNU_SOURCE -DLINKS_CUCHECK -I"$ROOT/include" -I"$ROOT/test" \
        "$ROOT/test/programs/driver_user.c" arm/test/modern/libcuda.so.1 -Larm/lib -lcucheck -Wl,-rpath-link="$libraries"
    FAKE_DUMP=$ROOT/test/dumps/finished_warp.nvcudmp CUCHECK_BLAME=1 TMPDIR=$PWD \
        expect 0 "${run[@]}" LD_LIBRARY_PATH="$libraries:$PWD/arm/lib:$PWD/arm/test/modern" ./a.out faulty table
    has 'in kernel last_store'
}

test_a_missing_static_library_is_named() {
    # shellcheck disable=SC2016 # the script's own arguments
    printf '#!/bin/sh\ncase $1 in -print-file-name=*) echo libsupc++.a ;; *) exec gcc "$@" ;; esac\n' >cc
    chmod +x cc
    expect 2 make -C "$ROOT" CC="$PWD/cc" prerequisites
    has 'libstdc++-static'
}

test_a_fatal_handler_that_cannot_be_unwound() {
    cat >main.c <<'END'
#include <cucheck.h>
static void again(const cucheck_report *report, void *data) { CUCHECK_CUFFT(1); }
int main(void) { cucheck_set_fatal_handler((cucheck_fatal_handler){again, 0}); CUCHECK_CUFFT(1); }
END
    build gcc -fno-asynchronous-unwind-tables -fno-unwind-tables main.c
    expect 1 timeout 20 ./a.out
}

test_a_stack_that_grows_is_no_recursion_of_the_fatal_handler() {
    cat >main.c <<'END'
#include <cucheck.h>
static void count(const cucheck_report *report, void *calls) { ++*(int *)calls; }
int main(void)
{
    int calls = 0;
    cucheck_set_fatal_handler((cucheck_fatal_handler){count, &calls});
    for (int size = 64; size <= 20 * 64; size += 64) {
        volatile char room[size];
        room[0] = 1;
        CUCHECK_CUFFT(room[0]);
    }
    return calls;
}
END
    build gcc main.c
    expect 20 ./a.out
}

run_tests
