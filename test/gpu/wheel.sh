#!/usr/bin/env bash
# The wheel's cucheck.enable() and pytest plugin, with PyTorch.
. test/support/tap.sh
. test/support/wheel.sh
ASSERTION='in kernel'

set_up() {
    python3 -c 'import importlib.util as u; assert u.find_spec("torch") and u.find_spec("xdist")' || skip "no PyTorch or xdist"
    use_wheel gpu/torch_work.py
}

test_only_the_guilty_tests_fail() {
    set_up
    check_faulty_suite "$ASSERTION"
}

test_with_xdist() {
    set_up
    check_faulty_suite "$ASSERTION" -n 2
}

test_under_the_guard() {
    set_up
    check_faulty_suite "$ASSERTION" -n 2 --cucheck-options=--guard
}

test_enable_after_the_import() {
    set_up
    expect 1 python3 -c 'import cucheck, work; cucheck.enable(); work.launch(True); work.wait()'
    has "$ASSERTION"
    has 'work.py:8: error: '
}

test_enable_too_late() {
    set_up
    expect 1 python3 -c 'import cucheck, torch; torch.cuda.is_available(); cucheck.enable()'
    has 'it is too late'
}

run_tests
