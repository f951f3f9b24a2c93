#!/usr/bin/env bash
# --guard and --hang, with a fake driver.
# shellcheck disable=SC2016,SC2086 # a way is a command's words
. test/support/tap.sh
ulimit -c 0
export LD_LIBRARY_PATH=$BUILD/test/modern FAKE_DUMP=$ROOT/test/dumps/barrier.nvcudmp
LINKED="env LD_PRELOAD=$BUILD/lib/libcucheck.so"

program() {
    gcc -g -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" "$ROOT/test/programs/silent.c" -o silent "$BUILD/test/modern/libcuda.so.1" -pthread
    mkdir files
    export TMPDIR=$PWD/files
}
guarded() { expect "$1" timeout 60 cucheck run --guard ./silent "$2"; }
one_report() { [ "$(grep -ac ': error: ' output)" = 1 ] || fail "not one report:"; }
is_quiet() { [ ! -s output ] || fail "not quiet:"; }
leaves_no_file() { [ -z "$(ls files)" ] || fail "left behind: $(ls files)"; }

test_a_write_into_the_slack_fails_the_run() {
    program
    for way in 'cucheck run --guard' 'cucheck run --guard --no-dump' "$LINKED CUCHECK_GUARD=1" \
        "$LINKED CUCHECK_GUARD=1 CUCHECK_SURVIVE=1" "cucheck run --guard $LINKED CUCHECK_RECORD=1"; do
        expect 1 $way ./silent past_end
        one_report
        has '1 byte changed past the end of a device buffer of 1000 bytes, at offsets 1000 to 1000'
        has 'suspect:   user<<<2, 128>>>'
        has 'found:     release ('
        lacks bystander
        expect 0 $way ./silent last_byte
        is_quiet
    done
    leaves_no_file
}

test_the_slack_is_checked_at_every_end() {
    program
    guarded 1 before_start
    has 'before the start of a device buffer of 1000 bytes, at offsets -4096 to -4096'
    has 'at the end of the process'
    guarded 1 in_reused_pages
    has 'at offsets 1023 to 1023'
    guarded 1 before_reset
    one_report
    expect 1 cucheck run --guard --json ./silent past_end
    json "r['name'] == 'CUCHECK_ERROR_OVERRUN' and r['function'] == 'launch'"
}

test_the_page_that_faulted_names_its_buffer() {
    program
    touch nvidia-uvm nvidia-uvm-tools
    export FAKE_DEVICES=$PWD FAKE_DUMP=$ROOT/test/dumps/finished_warp.nvcudmp
    guarded 1 fault_past_end
    has 'a write within the 4096 bytes that begin 1044504 bytes past the end of a device buffer of 1000 bytes'
    guarded 1 fault_after_free
    has 'a write in a device buffer of 1000 bytes that had been freed'
    has 'freed:     release ('
    expect 1 cucheck run --guard ./silent fault_past_reused
    has 'just past the end of a stream-ordered buffer of 1024 bytes'
    has 'allocated: use_in_order ('
    lacks possibly
    expect 1 cucheck run --guard ./silent fault_past_rivals
    has 'cannot tell which of them it was'
    lacks 'allocated:'
    guarded 1 fault_far_away
    has 'that address is in no buffer'
    lacks 'a device buffer'
}

test_correct_programs_are_left_alone() {
    program
    for mode in 1 ' Exact '; do
        for name in in_order reuses_in_order gives_back refusals shares; do
            CUCHECK_GUARD=$mode expect 0 timeout 60 cucheck run ./silent $name
            is_quiet
        done
    done
}

test_each_buffer_ends_at_unmapped_addresses() {
    program
    guarded 0 layouts
    expect 0 cucheck run --guard=exact ./silent layouts
}

test_the_budget() {
    program
    CUCHECK_GUARD_BUDGET=3 guarded 0 three_buffers
    has '1 of 3 allocations (under 1 MiB) went unguarded: 1 past the budget'
    guarded 0 three_buffers
    is_quiet
}

test_wrong_settings() {
    expect 125 cucheck run --guard=tight true
    has '"tight" is no kind of guard'
    for limit in soon -1 nan ''; do
        expect 125 cucheck run --hang "$limit" true
        has '--hang needs a number of seconds'
    done
    expect 0 $LINKED CUCHECK_GUARD=tight CUCHECK_HANG=5s true
    has 'ignoring CUCHECK_GUARD="tight"'
    has 'ignoring CUCHECK_HANG="5s"'
}

test_a_hang_is_reported_and_ended() {
    program
    for way in 'cucheck run --hang 0.3' 'cucheck run --survive --hang=0.3' "$LINKED CUCHECK_HANG=0.3"; do
        expect 1 timeout 60 $way ./silent stuck
        one_report
        has 'CUCHECK_ERROR_HANG (9) in kernel half_a_barrier(int*)'
        has '128 threads in 4 warps running, from thread (64,0,0)'
        has '128 threads in 4 warps at a barrier'
        has 'launched: half_a_barrier<<<2, 128>>>(NULL)'
        has 'wait_for_gpu ('
        grep -qx waiting output || fail "stdout was lost:"
    done
    leaves_no_file
}

test_a_hang_with_no_dump_names_the_first_unfinished_work() {
    program
    expect 1 timeout 60 cucheck run --no-dump --hang 0.3 ./silent stuck_polling
    has 'pending: half_a_barrier<<<'
    has 'polling'
    lacks 'user<<<'
    lacks bystander
    expect 1 timeout 60 cucheck run --no-dump --hang 0.3 ./silent stuck_on_value
    has 'pending: a wait for the value 7 at'
    has 'await_value ('
    lacks 'host function'
    expect 1 timeout 60 cucheck run --no-dump --hang 0.3 ./silent stuck_in_function
    has 'pending: a host function'
    lacks 'value'
}

test_a_driver_that_does_not_answer() {
    program
    FAKE_IGNORES_REQUESTS=1 expect 1 timeout 60 cucheck run --hang 0.3 ./silent stuck
    has 'gave none in time'
    has 'pending: half_a_barrier<<<'
}

test_a_process_killed_during_the_dump_of_its_hang() {
    program
    FAKE_DUMP_MS=20000 expect 1 timeout 60 cucheck run --hang 0.3 sh -c './silent stuck & until grep -q "no progress" output; do sleep 0.05; done; kill -KILL $!'
    has CUCHECK_ERROR_HANG
    lacks 'kernel faulted'
}

test_slow_programs_are_left_alone() {
    program
    for name in slow slow_polling slow_host; do
        expect 0 timeout 60 cucheck run --hang 1 ./silent $name
        lacks cucheck
    done
    expect 0 timeout 60 $LINKED CUCHECK_HANG=1 ./silent slow
    leaves_no_file
}

test_a_signal_during_a_long_wait() {
    program
    for signal in TERM INT; do
        timeout -s $signal 1.6 cucheck run ./silent stuck >output 2>&1 || true
        has "SIG$signal came when a thread had waited"
        has 'pending: half_a_barrier<<<'
        one_report
    done
    expect 124 timeout 1.6 cucheck run ./silent slow_host
    is_quiet
}

test_a_dump_of_a_hang_is_read() {
    expect 0 cucheck dump --json "$FAKE_DUMP"
    json "r['name'] == 'CUCHECK_ERROR_HANG' and [n['label'] for n in r['notes']] == ['warps', 'warps', 'running']"
    json "r['notes'][1]['backtrace'][0]['line'] + 3 == r['line']"
}

run_tests
