#!/usr/bin/env bash
# A faulty program ends as it does bare, on the fake driver.
# shellcheck disable=SC2016
. test/support/tap.sh
ulimit -c 0
export LD_LIBRARY_PATH=$BUILD/test/modern FAKE_DUMP=$ROOT/test/dumps/finished_warp.nvcudmp
STOPPED='callback 700, 0 runs, result 42'

program() {
    gcc -o program "$ROOT/test/programs/behind_fault.c" -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" \
        "$BUILD/test/modern/libcuda.so.1" -ldl
    touch nvidia-uvm nvidia-uvm-tools
    mkdir dumps
    export FAKE_DEVICES=$PWD TMPDIR=$PWD/dumps
}
watched() { expect "$1" timeout 60 cucheck run "${@:2}"; }
blamed() { expect "$1" timeout 60 env LD_PRELOAD="$BUILD/lib/libcucheck.so" CUCHECK_BLAME=1 "${@:2}"; }
named() { [ "$(grep -ac ': error: .* in kernel ' output)" = "${1-1}" ] || fail "the kernel is not named ${1-1} times:"; }

# as_bare ARGUMENT...: the program prints the same in each way.
as_bare() {
    local way bare
    bare=$(./program "$@" 2>/dev/null)
    for way in blamed watched; do
        $way 0 ./program "$@"
        has "$bare"
        [ -z "$(ls dumps)" ] || fail "left behind: $(ls dumps)"
    done
}

test_the_fake_runs_the_work_behind_a_fault_in_an_unwatched_program() {
    program
    export CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 CUDA_COREDUMP_GENERATION_FLAGS=skip_abort
    for kind in late live; do
        FAKE_KIND=$kind expect 0 ./program faulty
        has 'callback 0, 1 runs, result 0'
    done
}

test_nothing_runs_behind_a_fault() {
    program
    for kind in late live; do
        FAKE_KIND=$kind as_bare faulty
        has "wait 700, $STOPPED"
        named
    done
    as_bare healthy
    [ "$(cat output)" = 'wait 0, callback 0, 1 runs, result 0' ] || fail "a healthy program:"
}

test_dumps_pause_for_copies_that_get_no_gate() {
    program
    for way in loop graph loop_rest; do
        as_bare faulty $way
        has "wait 700, $STOPPED"
        has 'GPU core dumps were paused'
        has 'suspect: last_store'
        [ "$(grep -ac ': error: ' output)" = 1 ] || fail "not one report:"
    done
    for way in loop_wait_rest graph_on_device; do
        as_bare faulty $way
        named
        lacks paused
    done
    FAKE_KIND=assert FAKE_DUMP=$ROOT/test/dumps/assert.nvcudmp as_bare faulty loop
    named
    FAKE_KIND=live as_bare faulty loop
    named
    watched 0 --dump ./program faulty loop
    named
}

test_an_assert_keeps_its_status_and_text() {
    program
    FAKE_KIND=assert FAKE_DUMP=$ROOT/test/dumps/assert.nvcudmp as_bare faulty
    has 'wait 710, callback 710, 0 runs, result 42'
    has 'Assertion `index == 0` failed'
}

test_a_disk_that_fails_does_not_silence_the_callbacks() {
    program
    FAKE_KIND=live CUDA_COREDUMP_FILE=$PWD/%p/dump blamed 0 ./program faulty
    has "wait 700, $STOPPED"
    has 'could not be written: No such file'
    (ulimit -f 8 && FAKE_KIND=live watched 0 ./program faulty)
    has "wait 700, $STOPPED"
    has 'could not be written: File too large'
}

test_after_a_profiler_there_is_no_dump_to_wait_for() {
    program
    echo 'int cuptiActivityEnable(void) { return 0; }' | gcc -shared -fPIC -x c - -o libcupti.so.13
    FAKE_KIND=assert FAKE_SLEEPS=1 as_bare faulty profiled
    has 'wait 710, callback 710'
    has 'a profiler has attached'
    FAKE_KIND=assert FAKE_NOTICE_US=600000 as_bare faulty profiled
    [ "$(grep -ac ': error: ' output)" = 1 ] || fail "not one report:"
    FAKE_KIND=live as_bare faulty locked
    has 'wait 700, callback 700'
    LD_PRELOAD=$PWD/libcupti.so.13 FAKE_KIND=copy watched 0 ./program faulty
    has 'the driver wrote no dump'
    lacks profiler
}

test_a_tracer_changes_nothing() {
    program
    ./program healthy traced || skip "ptrace is not allowed"
    FAKE_DEVICES='' FAKE_KIND=live as_bare faulty traced
    has "wait 700, $STOPPED"
    named
}

test_a_callback_that_ends_the_process_comes_after_the_report() {
    program
    for kind in late live; do
        FAKE_KIND=$kind blamed 3 ./program faulty callback_exits
        named
        [ -z "$(ls dumps)" ] || fail "left behind: $(ls dumps)"
    done
    FAKE_DEVICES='' watched 3 --no-dump ./program faulty callback_exits
    has 'suspect: last_store'
}

test_survive_needs_no_dump() {
    program
    watched 1 --survive --no-dump ./program faulty
    watched 0 --survive --no-dump ./program healthy
}

test_contexts_leave_no_mappings() {
    program
    watched 0 ./program healthy many_contexts
    first_line_is '0 more mappings'
}

test_a_rank_has_the_record_alone_unless_it_asks() {
    program
    export WORLD_SIZE=2 RANK=1 LOCAL_RANK=1
    as_bare faulty
    named 0
    has 'suspect: last_store'
    has 'rank 1'
    has '`cucheck run --dump`'
    watched 0 --dump ./program faulty
    named
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION=1 blamed 0 ./program faulty
    named
    watched 125 --dump --no-dump ./program faulty
}

test_only_a_watched_process_has_dumps() {
    program
    for way in 'watched 0' 'blamed 0'; do
        $way sh -c 'env | grep COREDUMP; env -u LD_PRELOAD ./program faulty'
        [ "$(cat output)" = "wait 700, $STOPPED" ] || fail "the child is not bare:"
    done
}

test_a_dump_is_private() {
    program
    watched 0 --keep ./program faulty
    has 'kept the dump as'
    [ "$(stat -c %a dumps/cucheck-run.*) $(stat -c %a dumps/cucheck-run.*/gpu-core.*)" = '700 600' ]
    cmp "$FAKE_DUMP" dumps/cucheck-run.*/gpu-core.*
}

test_a_second_fault_after_exec() {
    program
    as_bare faulty again
    named 2
    watched 0 --no-dump ./program faulty again
    [ "$(grep -c 'suspect: last_store<<<666' output)" = 2 ] || fail "not two reports:"
}

test_a_temporary_folder_that_cannot_be_used() {
    program
    TMPDIR=/nonexistent watched 0 --no-dump ./program healthy
    lacks cucheck
    TMPDIR=/nonexistent watched 0 ./program faulty
    has 'cannot make a folder for dumps in /nonexistent'
    has "wait 700, $STOPPED"
    has 'suspect: last_store'
}

test_a_fault_with_no_status_is_not_given_one() {
    program
    FAKE_DEVICES='' FAKE_DUMP_MS=50000 watched 0 --json sh -c \
        './program faulty & until grep -q "second report" output; do sleep 0.05; done; kill -KILL $!'
    json "[x['name'] for x in previews + reports] == ['CUCHECK_ERROR_GPU_FAULT'] * 2 and 'ended before' in str(r['causes'])"
}

# Each takes as long as its deadline, so they run side by side.
test_a_driver_that_is_slow_or_stuck() {
    program
    gcc -o user "$ROOT/test/programs/driver_user.c" -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" \
        "$BUILD/test/modern/libcuda.so.1" -ldl
    ending() { timeout 60 cucheck run "$@" 2>&1 || echo "exit $?"; }
    FAKE_KIND=live FAKE_DUMP_MS=500000 ending ./program faulty >slow &
    FAKE_KIND=late FAKE_NOTICE_US=100000000 ending ./program faulty >dropped_late &
    FAKE_KIND=live FAKE_NOTICE_US=100000000 ending ./program faulty >dropped_live &
    FAKE_KIND=in_teardown ending ./user healthy destroy >teardown &
    # shellcheck disable=SC2094 # it waits for the first report
    FAKE_KIND=live FAKE_DUMP_MS=1000 ending sh -c './program faulty & until grep -q "second report" stopped; do sleep 0.05; done
        kill -STOP $!; sleep 21; kill -CONT $!; wait $!' >stopped &
    wait
    cp slow output
    first_line_is 'cucheck: error: libcucheck: CUCHECK_ERROR_GPU_FAULT (10)'
    has 'a second report follows'
    named
    has 'took too long and was cut short'
    has "wait 700, $STOPPED"
    for name in dropped_late dropped_live; do
        cp $name output
        has 'neither a status nor a dump in time'
        has "wait 700, $STOPPED"
    done
    cp stopped output
    named
    has "wait 700, $STOPPED"
    cp teardown output
    has 'stuck destroying a context'
    has 'exit 134'
}

run_tests
