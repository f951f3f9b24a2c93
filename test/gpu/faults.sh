#!/usr/bin/env bash
# Kernel faults, named by `cucheck run` and by CUCHECK_BLAME.
. test/support/tap.sh
PATH=$BUILD/test/gpu:$PATH
ulimit -c 0

line_of() { grep -n "line: $1\$" "$ROOT/test/gpu/fault_kernels.cu" | cut -d: -f1; }

# names KERNEL STATUS: the first report in `output` is that kernel's, at its line.
names() {
    json "r['origin'] == 'kernel' and r['code'] == $2 and '$1' in r['kernel'] and r['file'].endswith('fault_kernels.cu')
        and r['line'] == $(line_of "${1/nested/inlined}") and 'line: ' in r['source']"
}

each_fault() {
    local pair
    for pair in global_read:700 last_store:700 shared_write:700 misaligned:716 asserts:710 traps:719 nested:700; do
        "$@" "${pair%:*}"
        names "${pair%:*}" "${pair#*:}"
    done
}

run_direct() { expect 0 cucheck run --json faults "$1"; }
run_graph() { expect 0 cucheck run --json faults "$1" graph; }
blame_library() { CUCHECK_BLAME=1 CUCHECK_FORMAT=json TMPDIR=$PWD expect 0 faults_linked "$1"; }

test_launched_directly() {
    each_fault run_direct
    json "[(f['line'], f['inlined']) for f in r['backtrace']] ==
        [($(line_of inlined), True), ($(line_of inlined_caller), True), ($(line_of inlined_kernel), False)]"
}

test_launched_from_a_graph() { each_fault run_graph; }

test_blame_in_a_shared_library() {
    each_fault blame_library
    [ "$(ls)" = output ] || fail "a dump was left: $(ls)"
}

test_lines_agree_with_compute_sanitizer() {
    command -v compute-sanitizer || skip "no compute-sanitizer"
    # For a trap, it gives the instruction after.
    for kernel in global_read last_store shared_write misaligned nested; do
        compute-sanitizer --print-limit 1 faults "$kernel" >output 2>&1 || true
        grep -m 1 ' at .*fault_kernels.cu:' output | grep -q ":$(line_of "${kernel/nested/inlined}")\$" || fail "$kernel:"
    done
}

test_assert_gives_block_and_thread() {
    run_direct asserts
    json "r['block_idx'] == [1, 0, 0] and r['thread_idx'] == [35, 0, 0] and r['grid_dim'] == [2, 1, 1]"
}

test_healthy_program_is_left_alone() {
    TMPDIR=$PWD expect 0 cucheck run faults healthy
    [ ! -s output ]
    [ "$(ls)" = output ]
}

test_reset_straight_after_a_fault() {
    expect 0 timeout 10 cucheck run --json faults last_store reset
    names last_store 700
    expect 0 cucheck run faults healthy reset
    CUCHECK_BLAME=1 CUCHECK_FORMAT=json expect 0 timeout 10 faults_linked last_store reset
    names last_store 700
    CUCHECK_BLAME=1 expect 0 cucheck run faults_linked healthy reset
}

test_survive_fails_the_run_for_a_fault_in_a_child() {
    expect 1 cucheck run --survive sh -c 'faults traps; echo later; exit 0'
    has 'in kernel traps'
}

test_blame_call_and_own_sink() {
    expect 0 faults_linked misaligned enable
    has 'own sink: misaligned(int*, long)'
}

test_a_dump_that_cannot_be_written() {
    CUCHECK_BLAME=1 CUDA_COREDUMP_FILE=$PWD/%p/dump expect 0 faults_linked misaligned
    has 'could not be written'
}

test_kept_dump_reads_the_same() {
    TMPDIR=$PWD expect 0 cucheck run --keep faults global_read
    expect 0 cucheck dump --json cucheck-run.*/gpu-core.*
    names global_read 700
}

test_each_mpi_rank_gets_its_report() {
    command -v mpirun || skip "no mpirun"
    for pair in :fault --dump:kernel; do
        # shellcheck disable=SC2016,SC2086
        expect 0 cucheck run --json ${pair%:*} mpirun --allow-run-as-root --oversubscribe -n 2 \
            sh -c 'faults $([ $OMPI_COMM_WORLD_RANK = 0 ] && echo traps || echo misaligned)'
        json "sorted((x['rank'], x['code'], x['origin']) for x in reports[:-1]) == [(0, 719, '${pair#*:}'), (1, 716, '${pair#*:}')]"
        json "reports[-1]['origin'] == 'summary'"
    done
}

test_pytorch_indexing_fault() {
    python3 -c 'import importlib.util as u; assert u.find_spec("torch")' || skip "no PyTorch"
    expect 1 cucheck run --json python3 -c \
        'import torch; x = torch.zeros(4, device="cuda"); print(x[torch.tensor([9], device="cuda")])'
    json "r['code'] == 710 and 'index' in r['kernel'] and 'at::native' in r['kernel']"
}

run_tests
