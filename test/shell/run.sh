#!/usr/bin/env bash
# cucheck run, with shells that leave a dump where the driver would.
# shellcheck disable=SC2016
. test/support/tap.sh
ulimit -c 0
export DUMP=$ROOT/test/dumps/trap.nvcudmp
FAULT='cp "$DUMP" "${CUDA_COREDUMP_FILE%%%p}$$"'

test_passes_everything_through() {
    echo input | expect 7 cucheck run sh -c 'cat; printf "[%s]" "$@"; exit 7' sh --keep 'a b' ''
    [ "$(cat output)" = $'input\n[--keep][a b][]' ] || fail "changed:"
    expect 127 cucheck run ./missing
    has 'cannot run "./missing": No such file'
    expect 126 cucheck run "$ROOT/Makefile"
    expect 125 cucheck run
}

test_signals_go_both_ways() {
    expect 0 python3 -c 'import subprocess as s; assert s.run(["cucheck", "run", "sh", "-c", "kill -USR1 $$"]).returncode == -10'
    mkfifo ready
    cucheck run sh -c 'trap "exit 9" TERM; echo >ready; while :; do sleep 0.05; done' &
    read -r <ready
    kill $!
    expect 9 wait $!
    (trap '' HUP && expect 0 cucheck run sh -c 'kill -HUP $$')
}

test_reports_and_removes_dumps() {
    TMPDIR=$PWD expect 134 cucheck run sh -c "$FAULT; kill -ABRT \$\$"
    has 'in kernel traps'
    [ "$(ls)" = output ]
    TMPDIR=$PWD expect 1 cucheck run --keep sh -c "$FAULT"
    has 'kept the dump as'
    [ "$(stat -c %a cucheck-run.*)" = 700 ]
    cmp "$DUMP" cucheck-run.*/gpu-core.*
}

test_each_child_is_reported_at_once_with_its_rank() {
    local await='until grep -q "\"rank\":$PMI_RANK" output; do sleep 0.05; done'
    expect 1 timeout 60 cucheck run --json bash -c "for rank in 0 1; do PMI_RANK=\$rank sh -c '$FAULT; $await'; done"
    json "[x['rank'] for x in reports] == [0, 1] and reports[0]['pid'] != reports[1]['pid']"
}

test_a_cut_dump_is_still_a_fault() {
    expect 1 cucheck run sh -c 'head -c 999 "$DUMP" >"${CUDA_COREDUMP_FILE%%%p}$$"'
    has 'it is cut short'
}

test_says_when_dumps_are_off() {
    CUDA_INJECTION64_PATH=/profiler.so expect 0 cucheck run true
    has 'will not be named: CUDA_INJECTION64_PATH'
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0 expect 0 cucheck run true
    has 'will not be named'
    CUDA_COREDUMP_GENERATION_FLAGS=skip_abort expect 0 cucheck run sh -c 'echo "[$CUDA_COREDUMP_GENERATION_FLAGS]"'
    has 'would hide the fault'
    has '[skip_nonrelocated'
    LD_LIBRARY_PATH=$BUILD/test/fake expect 0 cucheck run --trace true
    has 'cannot trace: the driver has no log'
}

test_the_hooks_disturb_neither_rtld_next_nor_sanitizers() {
    echo 'int which(void) { return 2; }' >second.c
    printf '#define _GNU_SOURCE\n#include <dlfcn.h>\nint which(void) { return 40 + ((int (*)(void))dlsym(RTLD_NEXT, "which"))(); }' >first.c
    echo 'int which(void); int main(void) { return which(); }' >main.c
    gcc -shared -fPIC second.c -o second.so
    gcc -shared -fPIC first.c -o first.so -Wl,-z,now,--no-as-needed ./second.so -ldl
    for flags in -O2 -fsanitize=address; do
        gcc $flags main.c ./first.so
        expect 42 cucheck run ./a.out
        ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$BUILD/lib/libcucheck.so CUCHECK_BLAME=1 expect 42 ./a.out
    done
}

run_tests
