#!/usr/bin/env bash
# `pytest --cucheck`, on the fake driver.
. test/support/tap.sh
. test/support/wheel.sh
export LD_LIBRARY_PATH=$BUILD/test/modern FAKE_DUMP=$ROOT/test/dumps/finished_warp.nvcudmp

set_up() {
    export PYTHONPATH=$ROOT/build/packaging FAKE_DEVICES=$PWD
    touch nvidia-uvm nvidia-uvm-tools
    use_wheel python/fake_work.py
}

check_faulty_suite() {
    run_pytest 1 --cucheck faulty_suite.py "$@"
    junit 9 {waits_failure,never_waits_failure,fixture_error}='in kernel last_store' 'plain_failure!=in kernel' \
        'expected_but_healthy_failure=did not'
    has '4 failed, 5 passed'
    has '1 error'
}

test_without_the_option_one_fault_fails_the_rest() {
    set_up
    run_pytest 1 faulty_suite.py -rfs
    has 'FAILED faulty_suite.py::test_last_passed'
    has 'needs --cucheck'
}

test_only_the_guilty_tests_fail() {
    set_up
    check_faulty_suite
    junit 9 'waits_failure=CUDA error 700' 'waits_failure!=second report'
    [ "$(sort -u teardowns | wc -l)" = 5 ] || fail "the fixture was not torn down in each process:"
    has 'a teardown failed after the fault'
    [ "$(grep -c 'test session starts' output)" = 1 ]

    run_pytest 1 --cucheck faulty_suite.py --last-failed --maxfail=2
    has '2 failed'
    lacks ' passed'
}

test_with_xdist() {
    set_up
    check_faulty_suite -n 2
    lacks crashed
    sed -i '/^def test_.*_passed/i @pytest.mark.xdist_group("healthy")' faulty_suite.py
    check_faulty_suite -n 2 --dist=loadgroup
}

test_rarer_endings() {
    set_up
    run_pytest 1 --cucheck odd_suite.py
    junit 14 {setup_error,exits_failure,swallowed_failure,skips_after_its_fault_failure,child_failure,unittest_failure}='in kernel' \
        'other_fault_failure=does not match' "own_assert_failure=the test's own" 'dies_failure=signal 6' \
        'dies_failure!=in kernel' slow_failure=Timeout
    has "DeprecationWarning: a test's warning"
    grep -q '<property name="function"' results.xml
}

test_options_reach_the_command() {
    set_up
    cat >test_guard.py <<'END'
import work
def test_freed_failure(): work.free(work.overrun())
def test_failed_call_passed(): work.free(work.ctypes.c_uint64(8))
def test_never_freed_error(): work.overrun()
END
    run_pytest 1 --cucheck-options='--guard --no-dump' --cucheck-options=--trace -rP
    has 'trace: '
    junit 3 freed_failure=CUCHECK_ERROR_OVERRUN 'never_freed_error=An earlier test may have'
    run_pytest 4 --cucheck-options=--guard=wrong
    has 'no kind of guard'
    run_pytest 1 --cucheck-options='--dump --no-dump'
    has 'No test can run'
    has '1 error'
}

test_a_fault_during_collection_is_no_tests() {
    set_up
    printf 'import work\nwork.launch(True)\ndef test_first(): pass\ndef test_second(): pass\n' >test_import.py
    run_pytest 1 --cucheck
    has 'before it had collected them'
    has 'in kernel last_store'
    lacks test_second
}

test_trouble_outside_the_tests_is_not_hidden() {
    set_up
    printf 'open("once", "x")\ndef test_imported_twice_error(): pass\n' >test_once.py
    printf 'import atexit, os\ndef test_aborts_at_exit_error(): atexit.register(os.abort)\n' >test_then.py
    run_pytest 1 --cucheck
    junit 2 imported_twice_error=FileExistsError 'aborts_at_exit_error=signal 6'
}

test_coverage_is_gathered_from_every_process() {
    set_up
    printf 'def first():\n    return 1\ndef second():\n    return 2\n' >subject.py
    cat >test_covered.py <<'END'
import pytest, subject, work
@pytest.mark.cucheck_expect_fault
def test_first(): subject.first(); work.launch(True)
def test_second(): subject.second()
END
    for workers in 0 1; do
        run_pytest 0 --cucheck --cov=subject --cov-fail-under=100 -n $workers
        lacks 'Coverage failure'
    done
}

test_the_debugger_and_exit_work() {
    set_up
    printf 'import pytest\ndef test_a():\n    x = 21\n    assert 0\ndef test_b(): pytest.exit("enough", 7)\n' >test_stops.py
    run_pytest 7 --cucheck --pdb <<<$'p x * 2\ncontinue'
    has '(Pdb) 42'
    has enough
}

test_the_tests_process_ends_with_pytest() {
    set_up
    printf 'import time\ndef test_hangs(): print("running", flush=True); time.sleep(60)\n' >test_hangs.py
    mkfifo pipe
    TMPDIR=$PWD python3 -m pytest --cucheck -s >pipe &
    { grep -q running && kill -KILL $! && timeout 20 cat; } <pipe
}

run_tests
