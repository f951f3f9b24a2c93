#!/usr/bin/env bash
# Watched programs, with a fake driver whose faults come late.
# shellcheck disable=SC2016
. test/support/tap.sh
ulimit -c 0
export LD_LIBRARY_PATH=$BUILD/test/modern FAKE_DUMP=$ROOT/test/dumps/finished_warp.nvcudmp
DRIVER=$BUILD/test/modern/libcuda.so.1
SOURCE=("$ROOT/test/programs/driver_user.c" -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" -ldl)

program() { gcc -o program "${SOURCE[@]}" "$DRIVER" "$@"; }
linked() { build gcc -o linked -DLINKS_CUCHECK "${SOURCE[@]}" "$DRIVER" "$@"; }
# A slow dump has a preview too.
one_report() { [ $(($(grep -acE ': error: (CUDA runtime|libcucheck)' output) - $(grep -ac 'second report follows' output))) = 1 ] || fail "not one report:"; }
named() { one_report && has 'in kernel last_store'; }
watched() { expect "$1" timeout 60 cucheck run "${@:2}"; }
blamed() { TMPDIR=${TMPDIR:-$PWD} CUCHECK_BLAME=1 expect "$1" timeout 60 ./linked "${@:2}"; }

# catches WAY...: ./program's wait never succeeds, and its healthy twin is left alone.
catches() {
    for way; do
        watched 0 ./program faulty "$way"
        named
        has 'status 700'
        has buffered
        watched 0 ./program healthy "$way"
        [ "$(cat output)" = $'buffered\nstatus 0' ] || fail "$way:"
    done
}

test_the_fake_hides_a_late_fault_from_an_unwatched_program() {
    program
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 FAKE_DUMP_MS=5000 expect 0 ./program faulty sync
    has 'status 0'
    expect 0 ./program faulty sync
    has 'status 700'
}

test_a_context_that_runs_on_after_its_page_fault() {
    program
    export FAKE_RUNS_ON=1 FAKE_NOTICE_US=200000 FAKE_DEVICES=$PWD
    watched 0 ./program faulty later
    has 'status 0'
    touch nvidia-uvm nvidia-uvm-tools
    catches later
}

test_every_kind_of_wait() {
    program
    catches sync query copy short-copy table
    FAKE_KIND=live catches sync copy
}

test_a_driver_that_is_slow_to_begin_its_dump() {
    program
    FAKE_NOTICE_US=600000 catches sync query copy
}

test_launches_that_are_routine() {
    program
    catches later-sync later-launches
    FAKE_KIND=copy watched 0 ./program faulty later-launches
    one_report
    has 'status 719'
}

test_a_launch_that_blocks_is_its_own_wait() {
    program
    CUDA_LAUNCH_BLOCKING=1 catches none later-none
}

test_every_way_to_the_driver() {
    program -DUNLINKED -Wl,--as-needed
    catches runtime dlsym default
    for flags in '-fno-plt' '-no-pie -fno-pie' '-Wl,-z,now,-z,relro' '-fsanitize=address' '-O2 -fsanitize=thread'; do
        # shellcheck disable=SC2086
        program $flags
        TSAN_OPTIONS=report_bugs=0 catches sync table
    done
}

test_a_plugin_that_calls_the_driver_from_its_constructor() {
    echo 'int use_driver(const char *, const char *);
        __attribute__((constructor)) static void early(void) { use_driver("faulty", "sync"); }' >early.c
    echo '#include <dlfcn.h>
        int main(void) { return !dlopen("./plugin.so", RTLD_LAZY); }' >main.c
    gcc -shared -fPIC early.c "${SOURCE[@]}" "$DRIVER" -o plugin.so
    gcc main.c -ldl
    watched 0 ./a.out
    has 'cudaErrorIllegalAddress'
    has 'a constructor under dlopen probably'
}

test_blame_hooks_the_same_ways() {
    for flags in -O2 -fno-plt; do
        linked $flags
        for way in sync runtime dlsym; do
            blamed 0 faulty $way
            named
            lacks 'status 0'
        done
    done
    gcc -o linked -DLINKS_CUCHECK -no-pie -fno-pie "${SOURCE[@]}" -I"$ROOT/include" "$DRIVER" "$BUILD/lib/libcucheck.a" -ldw -lelf -lstdc++
    blamed 0 faulty runtime
    named
    [ "$(ls)" = $'linked\noutput' ]
}

test_other_interposers_are_not_bypassed() {
    cat >other.c <<'END'
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>
static void *real(void *handle, const char *name)
{
    void *next = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5");
    return ((void *(*)(void *, const char *))(next ? next : dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.17")))(handle, name);
}
int cuCtxSynchronize(void) { write(2, "other wait\n", 11); return ((int (*)(void))real(RTLD_NEXT, "cuCtxSynchronize"))(); }
void *dlsym(void *handle, const char *name)
{
    if (!strcmp(name, "cuStreamSynchronize_ptsz"))
        write(2, "other dlsym\n", 12);
    return real(handle, name);
}
END
    gcc -w -D_GNU_SOURCE -shared -fPIC other.c -o other.so -ldl
    program
    linked
    for order in 'LD_PRELOAD=./other.so:$LD_PRELOAD' 'LD_PRELOAD=$LD_PRELOAD:./other.so'; do
        for pair in dlsym:dlsym sync:wait; do
            watched 0 sh -c "$order exec ./program faulty ${pair%:*}"
            has "other ${pair#*:}"
            named
        done
    done
    LD_PRELOAD=./other.so blamed 0 faulty dlsym
    has 'other dlsym'
}

test_each_of_many_launch_functions_keeps_its_own_hook() {
    {
        for i in {0..599}; do echo "static int launch_$i(void) { return $i ? 10000 + $i : 0; }"; done
        echo "int (*const launches[])(void) = {$(printf 'launch_%d,' {0..599})};"
        echo 'int cuGetProcAddress_v2(const char *name, void **found, int version) { *found = launches[version]; return 0; }'
    } >many.c
    echo '#include <stdio.h>
        typedef int launch(long, long, long, long, long, long, long, long, long, long, long);
        extern launch *const launches[];
        int cuGetProcAddress_v2(const char *, launch **, int, long, void *);
        int main(void) {
            int hooked = 0, wrong = 0;
            for (int i = 0; i < 600; i++) {
                launch *first, *again;
                cuGetProcAddress_v2("cuLaunchKernel", &first, i, 0, 0);
                cuGetProcAddress_v2("cuLaunchKernel", &again, i, 0, 0);
                hooked += first != launches[i];
                wrong += first != again || first(0, 1, 1, 1, 1, 1, 1, 0, 0, 0, 0) != (i ? 10000 + i : 0);
            }
            printf("%s hooked, %d wrong", hooked > 400 && hooked < 600 ? "most" : "few or all", wrong);
        }' >main.c
    gcc -shared -fPIC many.c -o libmany.so
    gcc main.c ./libmany.so
    watched 0 ./a.out
    has 'most hooked, 0 wrong'
    [ "$(grep -c 'hooks are in use' output)" = 1 ] || fail "not one warning:"
}

test_with_no_driver_nothing_of_it_is_found() {
    echo '#include <dlfcn.h>
        int main(void) { return dlsym(RTLD_DEFAULT, "cuGetProcAddress_v2") || !dlerror() || dlsym(RTLD_DEFAULT, "cuCtxDestroy_v2"); }' >main.c
    gcc -D_GNU_SOURCE main.c -ldl
    watched 0 ./a.out
}

test_a_build_for_coverage_still_forwards_dlsym() {
    slow_portability_check
    (unset MAKEFLAGS MAKELEVEL && expect 0 make -C "$ROOT" -j2 BUILD="$PWD/covered" CUDA_HOME="$CUDA_HOME" CFLAGS='-O0 --coverage')
    program
    PATH=$PWD/covered/bin:$PATH catches runtime
    expect 0 covered/bin/cucheck run python3 -c 'import ctypes, ssl'
}

test_a_child_built_for_musl() {
    command -v musl-gcc || skip "no musl-gcc"
    echo 'int main(void) { return 7; }' >main.c
    musl-gcc main.c
    watched 7 ./a.out
    [ ! -s output ]
}

test_what_is_loaded_needs_only_libc() {
    readelf -d "$BUILD"/lib/cucheck/*.so | grep NEEDED >needed
    expect 1 grep -vE 'lib(c|dl|pthread)\.so|ld-linux' needed
}

test_probes_are_few_and_wait_for_no_other_work() {
    program
    watched 0 ./program healthy many
    has 'few probes, relaxed'
    FAKE_QUEUE_IS_BLOCKED=1 watched 0 ./program healthy crowded
    has 'few queries'
    FAKE_QUEUE_IS_BLOCKED=1 watched 0 ./program faulty crowded
    lacks 'status 0'
}

test_a_fault_that_nothing_waits_for() {
    program
    for way in none started-none later-none destroy; do
        watched 0 ./program faulty $way
        named
    done
}

test_a_status_that_comes_before_its_dump() {
    program
    FAKE_KIND=first watched 0 ./program faulty sync
    named
    has 'status 717'
}

test_a_survivor_gets_the_status_of_a_bare_program_and_one_report() {
    linked
    FAKE_KIND=assert FAKE_DUMP=$ROOT/test/dumps/assert.nvcudmp watched 1 --survive ./linked faulty sync
    has 'status 710'
    for way in 'cucheck run --survive' 'env CUCHECK_SURVIVE=1' 'env CUCHECK_BLAME=1 cucheck run --survive' 'env CUCHECK_SURVIVE=1 cucheck run'; do
        # shellcheck disable=SC2086
        TMPDIR=$PWD expect "$([[ $way == *run* ]] && echo 1 || echo 0)" timeout 60 $way ./linked faulty sync
        one_report
        has 'status 700'
        has 'earlier: the fault was reported as cudaErrorIllegalAddress (700) at /src/test/gpu/fault_kernels.cu:41 in kernel last_store'
        lacks 'run under'
    done
}

test_run_takes_the_setting_for_a_program_that_does_not_link_the_library() {
    program
    CUCHECK_SURVIVE=' Yes ' watched 1 ./program faulty sync
    named
    has 'status 700'
    CUCHECK_SURVIVE=0 watched 0 ./program faulty sync
}

test_blame_under_run_reports_once() {
    linked
    CUCHECK_BLAME=1 watched 0 ./linked faulty sync
    named
    lacks ignoring
}

test_a_process_killed_during_its_dump() {
    program
    FAKE_DUMP_MS=50000 watched 0 sh -c './program faulty sync & until grep -q "second report" output; do sleep 0.05; done; kill -KILL $!'
    one_report
    has 'the process ended before its GPU core dump was complete'
}

test_a_dump_that_outlasts_the_program() {
    program
    FAKE_DUMP_MS=1000 watched 0 sh -c './program faulty sync & until grep -q "second report" output; do sleep 0.05; done'
    named
}

test_a_dump_that_is_cut_or_missing() {
    program
    linked
    FAKE_KIND='cut' watched 0 ./program faulty sync
    has 'status 700'
    has 'cannot be read: it is cut short'
    one_report
    FAKE_KIND='cut' blamed 0 faulty none
    has 'it is cut short'
    CUDA_COREDUMP_FILE=$PWD/%p/dump blamed 0 faulty none
    has 'could not be written: No such file'
    FAKE_KIND=copy watched 0 --json ./program faulty sync
    json "r['origin'] == 'fault' and r['code'] == 719 and 'kernel' not in ' '.join(r['causes'])"
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0 watched 0 ./program faulty sync
    has 'dumps are switched off by'
}

test_awkward_places_for_the_dump() {
    program
    linked
    mkdir '100%p'
    TMPDIR=$PWD/100%p watched 0 ./program faulty sync
    named
    TMPDIR=$PWD/100%p blamed 0 faulty sync
    named
    CUDA_COREDUMP_GENERATION_FLAGS=skip_global_memory,gzip_compress watched 0 ./program faulty sync
    named
    has 'ignoring gzip_compress'

    cp "$ROOT/test/dumps/trap.nvcudmp" shared
    mkfifo fifo
    for place in shared fifo '| cat >piped'; do
        CUDA_COREDUMP_FILE=$place blamed 0 healthy none
    done
    has 'will not be named'
    CUDA_COREDUMP_FILE=shared blamed 0 faulty sync
    named
    cat fifo >piped &
    CUDA_COREDUMP_FILE=fifo blamed 0 faulty sync
    has 'went to the pipe'
    cmp piped "$FAKE_DUMP"
}

test_pthread_exit_from_main_ends_a_blamed_program() {
    printf '#include <cucheck.h>\n#include <pthread.h>\nint main(void) { cucheck_enable_blame(); pthread_exit(0); }\n' >main.c
    build gcc main.c -lpthread
    expect 0 timeout 60 ./a.out
}

test_pthread_exit_from_main_ends_a_program_that_has_destroyed_its_context() {
    cat >main.c <<'END'
#include <cuda.h>
#include <pthread.h>
#include <unistd.h>
int main(void)
{
    CUcontext context;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuLaunchKernel(0, 1, 1, 1, 1, 1, 1, 7, 0, 0, (void **)11);
    sleep(2);
    cuCtxDestroy(context);
    pthread_exit(0);
}
END
    gcc main.c "${CUDA_FLAGS[@]}" "$DRIVER" -lpthread
    touch nvidia-uvm nvidia-uvm-tools
    FAKE_DEVICES=$PWD watched 0 ./a.out
}

test_tracing_sees_through_the_hooks_and_leaves_out_answers() {
    cat >main.c <<'END'
#include "support/fake_driver.h"
int main(void)
{
    CUdeviceptr memory;
    fake_failure(CUDA_ERROR_INVALID_CONTEXT, "cuCtxGetDevice", 0);
    return cuMemAlloc(&memory, (size_t)1 << 50) != CUDA_ERROR_OUT_OF_MEMORY;
}
END
    gcc -g -I"$ROOT/test" "${CUDA_FLAGS[@]}" main.c "$DRIVER"
    watched 0 --trace --json ./a.out
    json "len(reports) == 1 and r['caller'].endswith('a.out') and r['backtrace'][0]['line'] == 6"
}

# The runtime cannot start on a fake driver, so its launch is replaced. nvcc's stubs are real.
test_a_traced_launch_leads_with_the_users_line() {
    cat >main.cu <<'END'
namespace { template <class T> __global__ void scale(T *) {} }
extern "C" __global__ void plain(float *) {}
namespace image { __global__ void blur_all_pixels(float *) {} }
__attribute__((noinline)) void blur() { image::blur_all_pixels<<<1, 1>>>(0); }
int main(int count, char **)
{
    if (count == 1) scale<float><<<1, 1>>>(0);
    if (count == 2) plain<<<1, 1>>>(0);
    if (count == 3) blur();
}
END
    cat >runtime.c <<'END'
#include "support/fake_driver.h"
int __wrap___cudaPushCallConfiguration(void) { return 0; }
int __wrap___cudaPopCallConfiguration(void) { return 0; }
int __wrap___cudaGetKernel(void) { return 0; }
int __wrap___cudaLaunchKernel(void) { fake_failure(CUDA_ERROR_INVALID_VALUE, "cuLaunchKernel", 0); return 1; }
END
    gcc -c -I"$ROOT/test" "${CUDA_FLAGS[@]}" runtime.c
    for level in -O0 -O2; do
        nvcc -g $level -Xcompiler -fno-optimize-sibling-calls main.cu runtime.o -Xlinker "$DRIVER" \
            -Xlinker=--wrap=__cuda{PushCallConfiguration,PopCallConfiguration,GetKernel,LaunchKernel}
        for pair in 7: 8:a '4:a b'; do
            # shellcheck disable=SC2086 # the arguments' count picks the kernel
            watched 0 --trace ./a.out ${pair#*:}
            grep -q "main.cu:${pair%:*}: trace: " output || fail "not at line ${pair%:*} with $level:"
        done
    done
}

run_tests
