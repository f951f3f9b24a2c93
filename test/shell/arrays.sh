#!/usr/bin/env bash
# The arrays in the caches of PyTorch and CuPy, with fakes of those and of the driver.
. test/support/tap.sh
ulimit -c 0
SCRIPT=$ROOT/test/programs/arrays.py
. test/support/frameworks.sh

test_a_tensor_has_its_own_bounds_and_line() {
    local table=400 sums=1000
    [ "$(uname -m)" = x86_64 ] || table=512 sums=1024
    watched 0 overrun --json
    has "past the end of a PyTorch tensor of $table bytes, which argument 2 points into"
    has "there is room for $((table / 4))"
    note_at allocated '' table
    note_at pointer "argument 1 is the start of a PyTorch tensor of $sums bytes" sums
    lacks "PyTorch's cache"
    has '3 profiled 7'
}

test_a_free_behind_a_queued_kernel_is_no_mistake() {
    watched 0 freed_while_queued --json
    note_at allocated '' table
    json "'freed' not in str(r['causes'] + r['hints'] + [n.get('text') for n in r['notes']])"
}

test_a_freed_tensor_that_is_still_mapped_is_no_cause() {
    watched 0 freed_but_cached --json
    json "'freed' not in str(r['causes']) and 'had been freed, but the fault was not seen to lie in' in r['hints'][0]"
    note_at allocated '' table
}

test_a_graph_keeps_the_tensors_of_its_capture() {
    watched 0 stale_graph --json
    has 'the graph was captured with a PyTorch tensor of'
    note_at allocated '' table
    note_at freed '' stale
    note_at released '' empty_cache
    watched 0 temporary_of_graph --json
    note_at allocated '' temporary
    lacks freed
    watched 0 reused_by_managed_graph
    has 'which argument 2 points into'
    lacks freed
}

test_an_unknown_version_gives_segments_and_says_so() {
    make_pytorch . -DOTHER_VERSION
    LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH
    watched 0 overrun --json
    has 'just past the end of a device buffer of 256 MiB'
    has 'since it does not know this version'
    note_at allocated '' segment
    watched 1 leak_to_the_full --json
    has 'this process holds 40 MiB in 20 buffers'
    has 'since it does not know this version'
    lacks 'refused nothing'
}

test_a_leak_is_named_under_a_cap_and_without() {
    watched 1 leak --json
    json "len(reports) == 1 and (r['name'], r['file'], r['line']) == ('cudaErrorMemoryAllocation', '$SCRIPT', $(line_of result))"
    has 'PyTorch could not allocate 2 MiB, though the driver refused nothing'
    has set_per_process_memory_fraction
    note_at holder '38 MiB in 19 tensors, kept from 19 passes' result
    has 'looks like a leak'
    lacks fragmentation
    watched 1 leak_to_the_full --json --trace
    json "len(reports) == 1 and 'the GPU had 1 MiB free' in r['causes'][0]"
    has 'looks like a leak'
    lacks set_per_process_memory_fraction
}

test_what_is_rightly_kept_is_no_leak() {
    for each in window:result deep_model:layer optimiser_state:state; do
        watched 1 "${each%:*}" --json
        note_at holder tensors "${each#*:}"
        json "'leak' not in str(r['hints']) and 'fragmentation' not in str(r['hints'])"
    done
}

test_fragmentation_names_the_survivors() {
    watched 1 fragments --json
    has '100 MiB is free between them, in pieces of at most 10 MiB'
    has 'this looks like fragmentation'
    note_at survivor '10240 bytes in 10 tensors, beside 100 MiB' survivor
    lacks leak
    watched 1 too_large --json
    has 'that one request is larger'
    lacks fragmentation
}

test_a_call_of_the_driver_that_finds_no_memory_names_tensors_too() {
    watched 0 beside_the_cache --json --trace
    note_at holder '20 MiB in 1 tensor' kept
    has "60 MiB of PyTorch's cache is of no use to others"
}

test_a_log_has_the_shortage() {
    watched 1 ends_abruptly --log logs
    cucheck summary logs >output || true
    has cudaErrorMemoryAllocation
    has "arrays.py:$(line_of result)"
    watched 0 cache_retries --log quiet
    expect 1 grep -r MemoryAllocation quiet
}

test_a_failure_that_is_handled_gets_no_report() {
    for each in cache_retries:0 program_retries:3 catch_leak:0 goes_on:0 fails_much_later:1; do
        watched "${each#*:}" "${each%:*}" --trace
        [ ! -s output ] || fail "${each%:*} has a report:"
    done
}

test_a_failure_is_reported_once_however_the_process_goes_on() {
    for each in cleans_up:1 ends_abruptly:1 idles:0; do
        watched "${each#*:}" "${each%:*}" --json
        json "len(reports) == 1 and 'looks like a leak' in r['hints'][0]"
    done
    expect 1 cucheck run --json sh -c 'python3 "$@"; exit' sh "$SCRIPT" ends_abruptly
    json "len(reports) == 1"
    expect 1 env LD_PRELOAD="$BUILD/lib/libcucheck.so" CUCHECK_RECORD=1 python3 "$SCRIPT" leak
    has 'looks like a leak'
}

cupy_has_its_arrays_followed() {
    watched 0 cupy_overrun --json
    has 'past the end of a CuPy array of 400 bytes'
    note_at allocated '' 'cupy table'
    watched 1 cupy_leak --json
    has 'CuPy could not allocate 4 MiB'
    has 'uses 60 MiB in 15 arrays'
    note_at holder 'kept from 15 passes' 'cupy leak'
}

test_cupy_under_each_python() {
    under_each_python cupy_has_its_arrays_followed
    expect 1 env LIBRARY="$BUILD/lib/libcucheck.so" CUCHECK_BLAME=1 "$PYTHON" "$SCRIPT" cupy_before_the_library
    has 'uses 60 MiB in 15 arrays'
    make_cupy "$PYTHON" -DOTHER_VERSION
    watched 0 cupy_overrun
    has 'a device buffer of 64 MiB'
    has 'since it does not know this version'
}

run_tests
