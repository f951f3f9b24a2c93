#!/usr/bin/env bash
# With the caches of PyTorch and CuPy on, reports name each array, and explain running out of memory.
. test/support/tap.sh
ulimit -c 0
SCRIPT=$ROOT/test/gpu/arrays.py
unset PYTORCH_CUDA_ALLOC_CONF PYTORCH_ALLOC_CONF PYTORCH_NO_CUDA_MEMORY_CACHING

line_of() { grep -n "line: $1\$" "$SCRIPT" | cut -d: -f1; }

# run_cases CASE...: AT_ONCE of them together, or 4. OPTION goes to the command.
run_cases() {
    python3 -c 'import importlib.util as u; assert u.find_spec("torch") and u.find_spec("cupy")' || skip "no PyTorch or CuPy"
    expect 0 timeout 300 cucheck run --json ${OPTION+"$OPTION"} python3 "$SCRIPT" "$@"
    mv output all
}

# look_at CASE STATUS: leaves that case's reports in the file `output`.
look_at() {
    local pid status
    read -r _ _ pid status < <(grep -a "^case $1 " all)
    cp all output
    [ "$status" = "$2" ] || fail "$1 ended with $status:"
    grep -ao "{\"version\".*\"pid\":$pid,.*" all >output || true
}

# note_at LABEL TEXT LINE: a note holds that text, and its stack passes through that mark.
note_at() {
    json "any(f.get('file') == '$SCRIPT' and f['line'] == $(line_of "$3")
        for n in r['notes'] if n['label'] == '$1' and '$2' in n.get('text', '') for f in n['backtrace'])"
}

says() { json "'$1' in str(r['causes'] + r.get('hints', []) + [n.get('text') for n in r.get('notes', [])])"; }
never_says() { json "'$1' not in str(r['causes'] + r.get('hints', []) + [n.get('text') for n in r.get('notes', [])])"; }

check_overrun() {
    look_at overrun 1
    says '40 bytes into a PyTorch tensor of 400 bytes'
    says 'there is room for 90'
    note_at allocated '' values
    note_at pointer 'argument 3 is the start of a PyTorch tensor of 28 bytes' other
    never_says cache
}

check_stale_graph() {
    look_at stale_graph 1
    says 'the graph was captured with a PyTorch tensor of 32 MiB that has been freed since'
    note_at allocated '' 'captured values'
    note_at freed '' replaced
}

check_leak() {
    look_at "$1" "$2"
    json "len(reports) == 1 and (r['name'], r['line']) == ('cudaErrorMemoryAllocation', $(line_of leak))"
    says 'though the driver refused nothing'
    says 'looks like a leak'
    never_says fragmentation
    note_at holder 'passes of a loop' leak
}

check_too_large() {
    look_at too_large 1
    json "len(reports) == 1 and r['line'] == $(line_of 'too large')"
    says 'could not allocate 4096.0 GiB, and the GPU had'
    says 'that one request is larger'
}

test_faults_name_the_array() {
    run_cases overrun freed_while_queued freed_but_cached freed_and_released stale_graph overrun_in_private_pool \
        bad_index_in_managed_graph cupy_overrun touched_by_host
    check_overrun
    look_at freed_while_queued 1
    note_at allocated '' queued
    never_says freed
    look_at freed_but_cached 1
    json "'freed' not in str(r['causes']) and 'tensor of 400 bytes that had been freed' in str(r['hints'])"
    look_at freed_and_released 1
    says 'a PyTorch tensor of 32 MiB that had been freed'
    note_at allocated '' 'released values'
    note_at freed '' del
    note_at released '' empty_cache
    check_stale_graph
    look_at overrun_in_private_pool 1
    note_at allocated '' temporary
    never_says freed
    look_at bad_index_in_managed_graph 1
    says 'a PyTorch tensor of 256 bytes'
    never_says freed
    look_at cupy_overrun 0
    says 'the start of a CuPy array of 400 bytes'
    note_at allocated '' 'cupy values'
    look_at touched_by_host -11
    says 'the start of a PyTorch tensor of 400 bytes'
}

test_running_out_of_memory() {
    run_cases leak leak_then_killed leak_then_idle leak_then_cleanup deep_model optimiser_state gradients fragments too_large cupy_leak
    check_leak leak 1
    check_leak leak_then_killed -9
    check_leak leak_then_idle 0
    check_leak leak_then_cleanup 1
    look_at deep_model 1
    note_at holder tensors deep
    never_says leak
    look_at optimiser_state 1
    never_says leak
    look_at gradients 1
    json "r['line'] == $(line_of gradients)"
    look_at fragments 1
    says 'this looks like fragmentation'
    note_at survivor '20 MiB in 10 tensors' survivor
    never_says leak
    check_too_large
    look_at cupy_leak 1
    says 'looks like a leak'
    note_at holder arrays 'cupy leak'
}

test_a_retry_gets_no_report() {
    OPTION=--trace run_cases driver_refuses_once cudnn_retries program_retries cupy_retries
    for each in driver_refuses_once:0 cudnn_retries:0 program_retries:3 cupy_retries:0; do
        look_at "${each%:*}" "${each#*:}"
        lacks out_of_memory
    done
}

# It takes over half of the GPU.
test_the_caches_own_retry_gets_no_report() {
    OPTION=--trace run_cases cache_retries
    look_at cache_retries 0
    lacks out_of_memory
}

test_expandable_segments() {
    PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True run_cases overrun stale_graph leak too_large
    check_overrun
    check_stale_graph
    check_leak leak 1
    check_too_large
}

test_the_backend_for_cuda_malloc_async() {
    PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync run_cases overrun leak too_large
    look_at overrun -6 # this backend aborts when it frees after a fault
    says 'into a stream-ordered buffer of 400 bytes'
    note_at allocated '' values
    never_says cache
    check_leak leak 1
    check_too_large
}

run_tests
