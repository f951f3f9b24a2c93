#!/usr/bin/env bash
# --guard for the arrays of PyTorch and CuPy, with fakes of those and of the driver.
. test/support/tap.sh
ulimit -c 0
SCRIPT=$ROOT/test/programs/guarded_arrays.py
. test/support/frameworks.sh
unset FAKE_DUMP

guarded() {
    [[ $(uname -m) == x86_64 || $2 == cupy ]] || skip "tensors are moved only on x86-64"
    watched "$1" "$2" --guard "${@:3}"
}
is_quiet() { [ ! -s output ] || fail "not quiet:"; }

test_each_tensor_ends_at_unmapped_addresses() {
    guarded 0 layouts
    is_quiet
}

test_the_cache_works_as_it_does_bare() {
    guarded 0 keeps_its_cache
    is_quiet
    guarded 0 leaves_graphs_and_pools
    has '[True, False, False, True]'
    has '1 made during a capture; 1 that a framework made for a graph, in a custom pool'
}

test_the_first_frees_of_a_line_are_unmapped() {
    guarded 0 unmaps_samples
    first_line_is '[1, 2, 3, 4, 5, 6, 7, 8]'
    watched 0 unmaps_samples --guard=exact
    has '66, 67, 68, 69]'
}

test_a_free_is_only_in_its_own_streams_order() {
    guarded 0 waits_for_other_streams
    is_quiet
}

test_idle_memory_is_bounded_and_given_back() {
    for name in gives_memory_back has_bounded_memory recycles_stale_sizes; do
        guarded 0 $name
        is_quiet
    done
}

test_past_the_budget_a_tensor_stays_in_its_cache() {
    CUCHECK_GUARD_BUDGET=10 guarded 0 fills_a_segment
    first_line_is True
    has '1 of 4 allocations'
    has '1 past the budget'
}

test_damage_is_stated_of_one_tensor_only_if_it_was_alone() {
    guarded 1 first_overrun --json
    has '1 byte changed past the end of a PyTorch tensor of 1000 bytes'
    note_at allocated '' first
    lacks possibly
    lacks 'the latest of'
    guarded 1 late_overrun --json
    json "len(reports) == 1 and 'allocated' not in [n['label'] for n in r['notes']]"
    json "{$(line_of innocent), $(line_of late)} == {[f['line'] for f in n['backtrace'] if f.get('file') == '$SCRIPT'][0]
        for n in r['notes'] if n['label'] == 'possibly'}"
}

test_an_unknown_build_has_its_segments_guarded_and_says_so() {
    for option in -s -DOTHER_VERSION; do
        make_pytorch . $option
        LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH watched 0 leaves_graphs_and_pools --guard
        has '[False, False, False, False]'
        has 'guards only the segments of its cache: PYTORCH_NO_CUDA_MEMORY_CACHING=1'
    done
    LD_LIBRARY_PATH=$PWD:$LD_LIBRARY_PATH watched 0 leaves_graphs_and_pools
    lacks cucheck
}

cupy_has_its_arrays_guarded() {
    guarded 1 cupy --json
    has 'True True'
    has 'past the end of a CuPy array of 1000 bytes'
    note_at allocated '' cupy
}

test_cupy_under_each_python() {
    under_each_python cupy_has_its_arrays_guarded
    FAKE_IDENTITY=ManagedMemory guarded 0 cupy
    has 'False True'
}

run_tests
