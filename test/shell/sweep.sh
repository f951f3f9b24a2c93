#!/usr/bin/env bash
# `cucheck sweep`, with a fake driver.
. test/support/tap.sh
. test/support/error_paths.sh
ulimit -c 0
build_error_paths

# swept STATUS CASE OUTCOME...
swept() {
    expect "$1" cucheck sweep --json -j 3 error_paths "$2"
    outcomes_are "${@:3}"
}

test_a_program_that_checks_everything_passes() {
    swept 0 checked reported reported reported reported reported reported reported reported
    json "[x['call'] for x in reports[:6]] == 'cudaMalloc cudaMalloc cuStreamCreate cuEventCreate cudaMemcpyToSymbol cudaMemcpy'.split()"
    json "reports[7]['fault'] and reports[7]['line'] == $(line_of launch) and reports[7]['exit_status'] == 1"
    json "reports[8]['tried'] == 8 and reports[8]['bad'] == 0"
    swept 0 captured reported reported reported reported reported
}

test_a_leak_is_found_through_a_wrapper_and_replayed() {
    expect 1 cucheck sweep error_paths leaks_on_error
    grep -q "^$(place_of wrapper) from $(place_of kept) .* reported and ended " output || fail "no good row:"
    has '2 failures tried: 1 reported and ended, 1 leaked.'
    expect 1 bash -c "$(sed -n 's/.* leaked  *\(cucheck run .*\)/\1/p' output)"
    has CUCHECK_ERROR_LEAK
    has "$(place_of leaking))"
}

test_a_loop_also_fails_in_its_second_pass() { swept 1 leaks_in_loop reported leaked; }

test_what_the_healthy_run_leaks_is_no_rows_fault() {
    swept 0 always_leaks reported reported reported
    json "reports[-1]['healthy_leaks'] == 4"
}

test_places_with_no_debug_information_are_told_apart() {
    build_program stripped -s -O2 -fno-inline
    expect 1 cucheck sweep --json ./stripped leaks_on_error
    outcomes_are reported leaked
    json "'@stripped+0x' in r['fail'] and 'line' not in r"
}

test_a_program_that_recovers_is_not_said_to_ignore() {
    swept 0 retries recovered
    swept 0 falls_back recovered reported
    swept 0 with_cublas recovered reported reported reported
}

test_a_failure_that_is_ignored() {
    swept 1 checks_nothing ignored ignored ignored ignored
    json "'refused other work' in r['evidence']"
    swept 1 gives_up_silently ignored reported
    swept 1 checks_only_results ignored reported reported
    swept 1 ignores_cublas recovered ignored ignored reported
}

test_a_crash_is_told_from_a_check_that_aborts() {
    swept 1 crashes crashed
    json "r['signal'] == 11"
    swept 1 throws crashed
    swept 0 checks_and_aborts reported
    expect 1 cucheck sweep --json sh -c 'error_paths crashes; exit $?'
    outcomes_are crashed
}

test_a_run_is_ended_at_its_limit() {
    expect 1 cucheck sweep --json --timeout 1.5 error_paths hangs
    outcomes_are hung
    json "1.5 <= r['seconds'] < 10 and 'exit_status' not in r"
}

test_a_call_that_does_not_come_again_is_not_judged() { swept 0 differs not_reached reported; }

test_text_stays_text() {
    local words=("it's \$(touch hacked)" $'\033[2J\xff' '')
    # shellcheck disable=SC2016
    printf '#!/bin/sh\nprintf "[%%s]" "$@" >arguments\nexec error_paths asserts\n' >'odd name'
    chmod +x 'odd name'
    expect 1 cucheck sweep './odd name' "${words[@]}"
    lacks $'\033'
    has 'Assertion failed\x1b[2J'
    mv arguments wanted
    expect 134 bash -c "$(sed -n 's/.* crashed  *\(cucheck run .*\)/\1/p' output)"
    cmp wanted arguments
    expect 1 cucheck sweep --json './odd name' "${words[@]}"
    outcomes_are crashed
}

test_each_run_reads_a_file_on_stdin_from_its_start() {
    echo retries >input
    # shellcheck disable=SC2016
    expect 0 cucheck sweep --json sh -c 'read -r name && exec error_paths "$name"' <input
    outcomes_are recovered
}

test_runs_go_side_by_side_only_if_asked() {
    local program='mkdir busy 2>/dev/null || touch overlapped; sleep 0.2; rmdir busy 2>/dev/null; exec error_paths leaks_in_loop'
    expect 1 cucheck sweep sh -c "$program"
    [ ! -e overlapped ]
    expect 1 cucheck sweep --jobs 2 sh -c "$program"
    [ -e overlapped ]
}

test_progress_shows_only_on_a_terminal() {
    TERM=xterm expect 0 python3 -c 'import pty; pty.spawn(["cucheck", "sweep", "error_paths", "checked"])'
    grep -q '\[#*\.*\] [0-9] of 8' output || fail "no bar:"
    expect 0 cucheck sweep error_paths checked
    lacks ' of 8'
}

test_an_interrupted_sweep_leaves_nothing() {
    mkdir files
    # shellcheck disable=SC2016
    TMPDIR=$PWD/files cucheck sweep sh -c 'echo $$ >pid; exec sleep 60' >output 2>&1 &
    until [ -s pid ]; do sleep 0.05; done
    kill -TERM $!
    wait $! && fail "it did not fail"
    timeout 10 sh -c "while grep -q 'State:.[^Z]' /proc/$(<pid)/status 2>/dev/null; do sleep 0.05; done"
    rmdir files
}

test_what_cannot_be_swept_is_an_error() {
    expect 2 cucheck sweep error_paths gives_up
    has 'with no failure it exited with 3'
    expect 2 cucheck sweep ./missing
    has 'No such file'
    expect 2 cucheck sweep error_paths calls_nothing
    has 'no call of CUDA'
    expect 2 cucheck sweep --timeout 0.2 sleep 60
    has 'give a longer --timeout'
    for option in --jobs=0 --jobs=1.5 --timeout=soon --timeout=0; do
        expect 2 cucheck sweep "$option" true
        has "not \"${option#*=}\""
    done
    expect 2 cucheck sweep
}

run_tests
