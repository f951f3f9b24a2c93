#!/usr/bin/env bash
# A watched program ends as a bare one does.
# shellcheck disable=SC2016
. test/support/tap.sh
PATH=$BUILD/test/gpu:$PATH
ulimit -c 0

needs_pytorch() { python3 -c 'import importlib.util as u; assert u.find_spec("torch") and u.find_spec("pytest")' || skip "no PyTorch or pytest"; }

CUPTI=${CUPTI:-$(find -L "$CUDA_HOME" -name 'libcupti.so*' 2>/dev/null | head -n 1)}
export CUPTI

test_bare_and_watched_runs_agree() {
    mkdir dumps
    TMPDIR=$PWD/dumps expect 0 python3 "$ROOT/test/gpu/compare_runs.py" "$BUILD/test/gpu/lifecycle" "$BUILD/lib/libcucheck.so"
    [ -z "$(ls dumps)" ] || fail "left behind: $(ls dumps)"
}

test_a_program_that_lingers_is_not_taken_for_a_dropped_fault() {
    names=$(lifecycle | grep ^slow_after) || fail "no cases are listed"
    ending() { timeout 60 "$@" 2>>output || echo "exit $?"; }
    for name in $names; do
        ending lifecycle "$name" >"$name.bare" &
        ending cucheck run lifecycle "$name" >"$name.run" &
        ending cucheck run --no-dump lifecycle "$name" >"$name.no-dump" &
    done
    wait
    for name in $names; do
        [ -s "$name.bare" ] || fail "$name prints nothing:"
        diff --from-file "$name.bare" "$name.run" "$name.no-dump" || fail "$name differs:"
    done
    lacks 'neither a status nor a dump'
}

# From the report's first line to the program's last, in stamped `output`. It is far from the minute
# that a lapse would take, and no measure of speed.
is_held_at_most() {
    awk -v most="$1" '/: error: / && !first { first = $1 } END { exit !first || $1 - first > most }' output ||
        fail "held for over $1 s:"
}
stamp() { while IFS= read -r line; do echo "$EPOCHREALTIME $line"; done; }

test_a_driver_that_lapses_holds_the_program_only_so_long() {
    export LD_PRELOAD=$BUILD/test/gpu/slow_driver.so
    LAPSE=slow timeout 60 cucheck run lifecycle slow_dump 2>&1 | stamp >hurried &
    LAPSE=drop timeout 60 cucheck run lifecycle faulty_sleeping_wait 2>&1 | stamp >output
    wait
    has 'its context was ended'
    has 'status 700, callback 700, 0 host functions, 0 words'
    is_held_at_most 12
    mv hurried output
    has 'suspect: load<<<65536, 256>>>'
    has 'was cut short'
    has 'status 700'
    is_held_at_most 12
}

test_a_worker_killed_during_a_slow_dump() {
    expect 0 timeout 60 cucheck run sh -c 'lifecycle slow_dump & until grep -q "Starting GPU" output; do sleep 0.05; done; kill -KILL $!'
    has 'the process ended before its GPU core dump was complete'
}

test_a_fault_in_a_constructor_under_dlopen_does_not_deadlock() {
    expect 9 timeout 30 cucheck run python3 -c "import ctypes; ctypes.CDLL('$BUILD/test/gpu/libearly_fault.so')"
    has 'a constructor under dlopen probably'
    has 'cudaErrorIllegalAddress'
}

test_a_disk_that_fills_up() {
    mkdir small
    mount -t tmpfs -o size=8k none small || skip "cannot mount a small file system"
    trap 'umount small' EXIT
    TMPDIR=$PWD/small expect 9 timeout 20 cucheck run lifecycle faulty_device_wait
    has 'status 700'
    has 'could not be written: No space'
}

test_a_dump_that_goes_to_a_command() {
    export LD_PRELOAD=$BUILD/lib/libcucheck.so CUDA_COREDUMP_FILE='| cat >piped'
    CUCHECK_BLAME=1 expect 0 lifecycle healthy_plain
    ! CUCHECK_BLAME=1 timeout 20 lifecycle faulty_device_wait >output 2>&1 || fail "it succeeded:"
    has 'went to the pipe'
}

test_pytest_survives_a_bad_index() {
    needs_pytorch
    cat >test_model.py <<'END'
import torch

def test_before():
    assert torch.ones(4, device="cuda").sum().item() == 4

def test_bad_index():
    try:
        picked = torch.ones(4, device="cuda")[torch.tensor([9], device="cuda")]
        print("computed", (picked + 1).item())
    finally:
        print("finally ran")

def test_after():
    print("computed", torch.ones(4, device="cuda").sum().item())
END
    expect 1 timeout 120 cucheck run python3 -m pytest -s -q --tb=line --junitxml=results.xml
    has '2 failed, 1 passed'
    has 'finally ran'
    has 'device-side assert triggered'
    lacks computed
    [ "$(grep -c '^[^ ]*: error: .* in kernel ' output)" = 1 ] || fail "not one report:"
    grep -q 'failures="2"' results.xml
}

test_tracing_healthy_pytorch_steps_is_quiet() {
    needs_pytorch
    expect 0 cucheck run --trace python3 -c 'import torch
model = torch.nn.Linear(8, 8).cuda()
for _ in range(4):
    model(torch.ones(8, 8, device="cuda")).sum().backward()
torch.cuda.synchronize()'
    lacks ': trace: '
}

run_tests
