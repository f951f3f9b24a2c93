# shellcheck shell=bash
# The tests of --strict that hold for the real runtime and for the fake one. `unread` is on the PATH.
SOURCE=$ROOT/test/gpu/unread.cu
ulimit -c 0

line_of() { grep -n "line: $1\$" "$SOURCE" | cut -d: -f1; }
is_quiet() { ! grep -aqE ': (error|note|warning): ' output || fail "$* is not quiet:"; }

# is_unread PROGRAM CASE STATUS CALL MARK [OPTION]: the first report is that finding, at the marked line.
is_unread() {
    expect 1 timeout 20 cucheck run "${6---strict}" "$1" "$2"
    grep -m 1 ': error: ' output | grep -qE "unread.cu:$(line_of "$5"): error: CUDA runtime: $3 \([0-9]+\) never read from $4\$" ||
        fail "$1 $2 did not lead with $3 from $4 at line $(line_of "$5"):"
}

# each_of FUNCTION WORD...: side by side, each in a folder of its own. All that fail are shown.
each_of() {
    local word jobs=() status=0
    for word in "${@:2}"; do
        (cd "$(mktemp -d -p .)" && "$1" "$word") &
        jobs+=($!)
    done
    for word in "${jobs[@]}"; do wait "$word" || status=1; done
    return $status
}

stays_quiet() {
    expect 0 timeout 30 cucheck run --strict "${PROGRAM-unread}" "$1"
    is_quiet "$1"
}

test_a_launch_that_nothing_checks() {
    is_unread unread drops_launch cudaErrorInvalidValue cudaLaunchKernel launch
    has 'failed 3 times, and the program went on'
    has "CUDA's own reason: One or more of block dimensions of (2048,1,1)"
    has 'the kernel never ran'
    [ "$(grep -c ': error: ' output)" = 1 ] || fail "there is not just one report:"
}

test_a_check_covers_only_the_failures_before_it() {
    is_unread unread drops_after_last_check cudaErrorInvalidValue cudaLaunchKernel after_last_check
    lacks '(2048,1,1)'
}

test_a_copy_is_explained_as_of_its_own_time() {
    is_unread unread drops_copy cudaErrorInvalidValue cudaMemcpy copy --strict=calls
    has "CUDA's own reason: Copy is larger"
    lacks 'was freed'
}

test_a_dropped_status_on_a_thread_under_the_guard() { is_unread unread drops_on_thread cudaErrorInvalidValue cudaMemcpy copy; }
test_a_second_free() { is_unread unread drops_double_free cudaErrorInvalidValue cudaFree double_free; }

test_a_device_that_the_runtime_refuses() {
    is_unread unread drops_device cudaErrorInvalidDevice cudaSetDevice device
    has 'Invalid device number 77'
}

test_an_allocation_whose_pointer_is_then_used() {
    is_unread unread drops_allocation cudaErrorMemoryAllocation cudaMalloc allocation
    has 'never read from cudaMemcpy'
}

test_an_allocation_whose_pointer_may_have_been_tested() {
    expect 0 cucheck run --strict unread tests_pointer
    has 'note: CUDA runtime: cudaErrorMemoryAllocation (2) from cudaMalloc'
    has 'does not fail the run'
}

READERS=(reads_{last_error,by_peeking,and_prints,and_retries,pointer_and_retries} is_healthy)
test_failures_that_are_read_are_no_findings() { each_of stays_quiet "${READERS[@]}"; }

test_a_plain_run_changes_no_status() {
    expect 0 cucheck run unread drops_launch
    is_quiet drops_launch
    expect 4 cucheck run unread exits_for_no_call
    is_quiet exits_for_no_call
}

explains_the_ending() {
    expect "${1#*:}" timeout 20 cucheck run unread "${1%:*}"
    has 'note: CUDA runtime: cudaErrorInvalidValue (1) from cudaMemcpy'
    has "unread.cu:$(line_of gives_up)"
    has "CUDA's own reason: Copy is larger"
    has 'it may be why the process ended badly'
    [ "$(grep -c 'note: ' output)" = 1 ] || fail "there is not just one note:"
}
test_a_plain_run_explains_the_last_failure() { each_of explains_the_ending exits:4 exits_at_once:4 aborts:134; }

test_an_injected_failure_can_be_expected() {
    expect 0 cucheck run --strict --fail cudaMalloc --expect cudaErrorMemoryAllocation unread is_healthy
    has 'this failure was injected'
    expect 1 cucheck run --strict --fail launch unread is_healthy
    has 'cudaErrorLaunchOutOfResources (701) never read from cudaLaunchKernel'
}
