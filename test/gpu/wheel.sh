#!/usr/bin/env bash
# The wheel's cucheck.enable() and pytest plugin, with PyTorch. Each process takes seconds to import that, so
# the cases run side by side.
. test/support/tap.sh
. test/support/wheel.sh

set_up() {
    python3 -c 'import importlib.util as u; assert u.find_spec("torch") and u.find_spec("xdist")' || skip "no PyTorch or xdist"
    use_wheel gpu/torch_work.py
}

# start FUNCTION ARGUMENT...: in the background, and in a folder of its own.
start() {
    (cd "$(mktemp -d -p .)" && "$@") &
    started+=($!)
}
await_all() { for job in "${started[@]}"; do wait "$job"; done; }

only_the_guilty_test_fails() {
    run_pytest 1 --cucheck ../faulty_suite.py -k 'test_never_waits or test_next' "$@"
    junit 2 'never_waits_failure=in kernel'
}

a_failed_test_is_told_of_unwritten_memory() {
    cat >test_empty.py <<'END'
import torch
def test_spare_room_passed():
    assert torch.empty(1024, device="cuda").mul(2).numel() == 1024
def test_that_needs_zeros_failure():
    assert bool((torch.empty(1024, device="cuda").add(1) == 1).all())
END
    run_pytest 1 --cucheck --cucheck-options=--strict test_empty.py
    junit 2 that_needs_zeros_failure=CUCHECK_ERROR_UNWRITTEN
}

test_pytest() {
    set_up
    start only_the_guilty_test_fails
    start only_the_guilty_test_fails -n 2 --dist=loadfile
    start only_the_guilty_test_fails --cucheck-options=--guard
    start a_failed_test_is_told_of_unwritten_memory
    await_all
}

enable_after_the_import() {
    expect 1 python3 -c 'import cucheck, work; cucheck.enable(); work.launch(True); work.wait()'
    has 'in kernel'
    has 'work.py:8: error: '
}

enable_too_late() {
    expect 1 python3 -c 'import cucheck, torch; torch.cuda.is_available(); cucheck.enable()'
    has 'it is too late'
}

test_enable() {
    set_up
    start enable_after_the_import
    start enable_too_late
    await_all
}

run_tests
