#!/usr/bin/env bash
# --guard: bugs that give no status are named, and correct programs run as they do bare.
. test/support/tap.sh
PATH=$BUILD/test/gpu:$PATH
ulimit -c 0
export NCCL_SOCKET_IFNAME='=lo' NCCL_IB_DISABLE=1 NCCL_NET_PLUGIN=none NCCL_TUNER_PLUGIN=none NCCL_RAS_ENABLE=0
export CUBLAS_WORKSPACE_CONFIG=:4096:8
unset NCCL_COMM_ID NCCL_DEBUG

check_bugs() { expect 0 python3 "$ROOT/test/gpu/check_bugs.py" "$1"; }
FRAMEWORKS=(python3 "$ROOT/test/gpu/frameworks.py")
needs_frameworks() { python3 -c 'import importlib.util as u; assert all(map(u.find_spec, ["torch", "triton", "cupy"]))' || skip "no PyTorch, Triton or CuPy"; }
line_of() { grep -n "line: $1\$" "$ROOT/test/gpu/frameworks.py" | cut -d: -f1; }

# runs_as_bare OPTION COMMAND...
runs_as_bare() {
    timeout 300 "${@:2}" >bare 2>output || fail "${*:2} fails bare:"
    timeout 300 cucheck run "$@" >guarded 2>output || fail "$* failed: $(cat guarded)"
    [ -s bare ] || fail "${*:2} prints nothing:"
    diff bare guarded || fail "$* differs:"
    lacks ': error: '
}

test_bugs_are_named() { check_bugs guard; }
test_bugs_are_named_exactly() { check_bugs exact; }

test_the_bugs_give_no_status_unguarded() {
    for name in write_1_past read_1_kib_past write_before read_freed_small write_freed_ordered; do
        expect 0 guarded $name
    done
}

test_correct_programs_run_as_bare() {
    names=$(guarded | grep ^healthy) || fail "no cases are listed"
    for name in $names; do
        runs_as_bare --guard guarded "$name"
    done
}

test_correct_programs_run_as_bare_when_exact() {
    for name in edges ipc threads cublas; do
        runs_as_bare --guard=exact guarded healthy_$name
    done
}

test_right_and_wrong_copies_are_as_bare() {
    names=$(copy_cases) || fail "no cases are listed"
    for name in $names; do
        runs_as_bare --guard copy_cases "$name"
    done
    runs_as_bare --guard=exact copy_cases plain_bounds
    grep -qE '^rows, to: 0/[0-9]+ 0/[0-9]+ 1/' bare || fail "the driver refuses no copy:"
    CUCHECK_GUARD_BUDGET=20 runs_as_bare --guard copy_cases updates
    has 'past the budget'
}

test_a_graph_that_copies_a_freed_buffer() {
    expect 0 guarded graph_copies_freed
    expect 8 cucheck run --guard --no-dump guarded graph_copies_freed
    has '4000), in a graph'
}

test_exact_keeps_thrusts_temporaries_aligned() {
    runs_as_bare --guard=exact thrust_cases algorithms
    expect 8 cucheck run --guard=exact thrust_cases one_past
    has 'just past the end of a device buffer of 400012 bytes'
}

test_a_texture_that_exact_has_misaligned() {
    expect 8 cucheck run --guard=exact guarded healthy_texture
    has 'a texture was refused, probably because --guard=exact'
}

test_what_went_unguarded_is_told() {
    CUCHECK_GUARD_BUDGET=5 expect 0 cucheck run --guard guarded healthy_many_buffers
    has '6999 of 7001 allocations'
    expect 0 cucheck run --guard guarded healthy_pools
    has '1 of 2 allocations'
    expect 0 cucheck run --guard guarded healthy_edges
    lacks unguarded
}

test_a_linked_program_and_no_dump() {
    LD_PRELOAD=$BUILD/lib/libcucheck.so CUCHECK_GUARD=1 expect 1 guarded write_slack_and_exit
    has 'changed past the end'
    LD_PRELOAD=$BUILD/lib/libcucheck.so CUCHECK_GUARD=exact expect 8 guarded write_slack
    has 'in kernel write_at'
    expect 8 cucheck run --guard --no-dump guarded write_1_past
    has 'the driver saw a write within the 4096 bytes that begin just past the end'
    has 'suspect:   write_at'
}

test_a_failed_call_keeps_its_cause() {
    CUCHECK_GUARD=1 expect 1 call_bugs freed_twice
    has 'freed twice'
    CUCHECK_GUARD=1 expect 1 call_bugs copy_too_long
    has 'goes 96 bytes past its end'
}

test_triton_without_a_mask() {
    needs_frameworks
    for pair in reads:loads writes:stores; do
        expect 1 cucheck run --guard "${FRAMEWORKS[@]}" "triton_${pair%:*}_past"
        has "frameworks.py:$(line_of "${pair#*:}"): error: "
        has 'past the end of a PyTorch tensor of 3072 bytes'
    done
}

# note_at LABEL MARK: the innermost frame of such a note in the script is at that mark.
note_at() {
    json "$(line_of "$2") in [[f['line'] for f in n['backtrace'] if f.get('file') == '${FRAMEWORKS[1]}'][0]
        for n in r['notes'] if n['label'] == '$1']"
}
finds() { needs_frameworks && expect 1 cucheck run --guard --json "${FRAMEWORKS[@]}" "$1"; }

test_a_tensor_that_is_used_after_its_free() {
    finds writes_freed_tensor
    has 'a PyTorch tensor of 1024 bytes that had been freed'
    note_at allocated doomed
    note_at freed deleted
}

test_an_overrun_of_a_reused_buffer_names_its_own_tensor() {
    finds late_overrun_faults
    has 'past the end of a PyTorch tensor of 1024 bytes'
    note_at allocated overrun || note_at possibly overrun
}

test_damage_is_stated_of_one_tensor_only_if_it_was_alone() {
    finds first_overrun_into_slack
    has '4 bytes changed past the end of a PyTorch tensor of 1000 bytes'
    note_at allocated short
    lacks possibly
    finds late_overrun_into_slack
    note_at suspect overruns
    note_at possibly overrun
    note_at possibly earlier
    lacks '"allocated"'
}

test_a_missing_record_stream_is_not_hidden() {
    needs_frameworks
    runs_as_bare --guard "${FRAMEWORKS[@]}" lacks_record_stream
    grep -q 5242880 bare || fail "the race does not show bare: $(cat bare)"
}

test_cupy() {
    needs_frameworks
    expect 1 cucheck run --guard "${FRAMEWORKS[@]}" cupy_writes_past
    has 'past the end of a CuPy array of 512 bytes'
    lacks "CuPy's cache"
    runs_as_bare --guard "${FRAMEWORKS[@]}" healthy_cupy
}

test_jax() {
    python3 -c 'import importlib.util as u; assert u.find_spec("jax") and u.find_spec("cupy")' || skip "no JAX or CuPy"
    local script=(python3 "$ROOT/test/gpu/jax_steps.py")
    export XLA_PYTHON_CLIENT_PREALLOCATE=false
    runs_as_bare --guard "${script[@]}"
    has "JAX's arrays went unguarded"
    XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async expect 1 cucheck run --guard "${script[@]}" overrun
    grep -aqxFf bare output || fail "not the sum $(cat bare):"
    has 'just past the end of a stream-ordered buffer of 1024 bytes'
    lacks "JAX's"
}

pytorch_runs_as_bare() { needs_frameworks && runs_as_bare --guard "${FRAMEWORKS[@]}" "${@/#/healthy_}"; }

test_pytorch_trains() {
    pytorch_runs_as_bare statistics streams threads changing_sizes training
    lacks 'unguarded'
}
test_pytorch_has_graphs_and_pools() { pytorch_runs_as_bare pool graph reduce_overhead; }
test_pytorch_shares_a_tensor() { pytorch_runs_as_bare sharing; }
test_pytorch_with_expandable_segments() { PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True pytorch_runs_as_bare statistics streams sharing; }
test_nccl_on_loopback() { pytorch_runs_as_bare nccl; }

run_tests
