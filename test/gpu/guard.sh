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

# Checks run four at a time, each in a folder of its own. `all_pass` then shows every one that failed.
check() {
    while (($(jobs -pr | wc -l) >= 4)); do wait -n || true; done
    local folder
    folder=$(mktemp -dp .)
    (cd "$folder" && { ("$@") >log 2>&1 || { echo "$*:" && cat log; } >problem; }) &
}
all_pass() {
    wait
    [ -z "$(find . -name problem)" ] || fail "$(cat ./*/problem)"
}

# reports OPTIONS CASE TEXT...
reports() {
    # shellcheck disable=SC2086
    ! timeout 60 cucheck run $1 guarded "$2" >output 2>&1 || fail "it passed:"
    for text in "${@:3}"; do has "$text"; done
}
source_line() { echo "guarded.cu:$(grep -n "line: $1\$" "$ROOT/test/gpu/guarded.cu" | cut -d: -f1): error: "; }

# Unlike runs_as_bare, it shows the differences even if the guarded run fails.
answers_as_bare() {
    local status=0
    timeout 60 "${@:2}" >bare 2>output || fail "it fails bare: $(tail -n 3 bare)"
    timeout 60 cucheck run "$@" >guarded 2>output || status=$?
    diff bare guarded || fail "those answers differ, and the status is $status:"
    [ $status = 0 ] || fail "status $status:"
    lacks 'would not map'
}

test_host_bugs_are_named() {
    local buffer='a pinned host buffer of'
    check reports --guard pinned_read_past "$(source_line read)" "just past the end of $buffer 4096 bytes"
    check reports --guard=exact pinned_read_slack "$(source_line read)" "just past the end of $buffer 4000 bytes"
    check reports --guard pinned_write_slack "4 bytes changed past the end of $buffer 4000 bytes" 'suspect:   write_at'
    check reports --guard pinned_write_before "before the start of $buffer 400 bytes, at offsets -4 to -1"
    check reports --guard pinned_read_freed "$(source_line read)" "$buffer 4000 bytes that had been freed"
    all_pass
}

test_host_memory_is_as_bare() {
    check answers_as_bare --guard guarded right_pinned
    check answers_as_bare --guard guarded right_ends
    check answers_as_bare --guard=exact guarded right_ends
    if python3 -c 'import importlib.util as u; assert u.find_spec("torch")'; then
        check answers_as_bare --guard python3 -c '
import torch
rows = torch.arange(4000.0).reshape(40, 100).pin_memory()
loader = torch.utils.data.DataLoader(rows, batch_size=7, num_workers=2, pin_memory=True)
sums = [batch.cuda(non_blocking=True).sum().to("cpu", non_blocking=True) for batch in loader]
torch.cuda.synchronize()
print(sums, rows.is_pinned(), sums[0].is_pinned())'
    fi
    all_pass
}

test_managed_bugs_are_named() {
    local buffer='a managed buffer of'
    check reports --guard managed_read_past "$(source_line read)" "just past the end of $buffer 4096 bytes"
    check reports --guard=exact managed_read_slack "$(source_line read)" "just past the end of $buffer 4000 bytes"
    check reports --guard managed_write_slack "4 bytes changed past the end of $buffer 4000 bytes" 'suspect:   write_at'
    check reports --guard managed_write_before "before the start of $buffer 4000 bytes, at offsets -4 to -1"
    check reports --guard managed_write_past_one_of_many "4 bytes changed past the end of $buffer 4096 bytes"
    check reports --guard managed_read_freed "$(source_line read)" "$buffer 4000 bytes that had been freed"
    all_pass
}

test_managed_memory_is_as_bare() {
    check answers_as_bare --guard guarded right_managed
    check answers_as_bare --guard=before guarded right_managed
    all_pass
}

# reads_before_array EXPRESSION KIND
reads_before_array() {
    expect 1 cucheck run --guard=before python3 -c "
import cupy
kernel = cupy.RawKernel('extern \"C\" __global__ void get(float *values) { values[0] = values[-1]; }', 'get')
$1
kernel((1,), (1,), (cupy.uint64(address),))
cupy.cuda.Device().synchronize()"
    has "before the start of a $2 of 1000 bytes"
}

test_before_the_start_faults() {
    if python3 -c 'import importlib.util as u; assert u.find_spec("torch") and u.find_spec("cupy")'; then
        check reads_before_array 'import torch; kept = torch.ones(250, device="cuda"); address = kept.data_ptr()' 'PyTorch tensor'
        check reads_before_array 'kept = cupy.empty(250, cupy.float32); address = kept.data.ptr' 'CuPy array'
    fi
    check reports '--strict --guard=before' read_before "$(source_line read)" 'before the start of a device buffer of 4000 bytes'
    check reports --guard=before read_before_ordered 'before the start of a stream-ordered buffer of 4000 bytes'
    check reports --guard=before pinned_read_before 'before the start of a pinned host buffer of 4000 bytes'
    check reports --guard=before managed_read_before 'before the start of a managed buffer of 4000 bytes'
    check reports --guard=before write_far_into_slack 'at offsets 1052580 to 1052583'
    check reports --guard=before write_odd_slack 'at offsets 4004 to 4007'
    check answers_as_bare --guard=before guarded right_ends
    check answers_as_bare --guard=before guarded healthy_cublas
    all_pass
}

# pasting_finds_the_write OPTIONS CASE
pasting_finds_the_write() {
    reports "$1" "$2" 'run: compute-sanitizer --tool memcheck --kernel-name kne='
    local command
    command=$(sed -n 's/^  hint: *for the line, run: //p' output)
    timeout 60 bash -c "$command" >output 2>&1 || true
    has 'Invalid __global__ write of size 4'
    has "$(source_line wrote | cut -d: -f1,2)"
}

test_sanitizer_command_finds_the_line() {
    command -v compute-sanitizer || skip "no compute-sanitizer"
    check pasting_finds_the_write --guard write_slack
    check pasting_finds_the_write '--guard --no-dump' write_1_past
    all_pass
}

run_tests
