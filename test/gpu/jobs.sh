#!/usr/bin/env bash
# Jobs of two ranks on one GPU, with the real NCCL, under mpirun and torchrun.
. test/support/tap.sh
. test/support/jobs.sh
export NCCL_SOCKET_IFNAME=lo NCCL_IB_DISABLE=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
LAUNCH=(mpirun --oversubscribe --bind-to none -n 2)
LIMIT=6
SCRIPT=$ROOT/test/gpu/job.py
TORCHRUN=(python3 -m torch.distributed.run --standalone --local-addr 127.0.0.1 --nproc-per-node 2 "$SCRIPT")

program() {
    echo 'int main(void) {}' | mpicc -x c - -lnccl -o ranks 2>/dev/null || skip "no MPI or NCCL"
    mpicc -g -DWITH_MPI -I"$ROOT/test" "${CUDA_FLAGS[@]}" "$ROOT/test/programs/ranks.c" -o ranks -lnccl "$BUILD/test/stub/libcuda.so.1"
}
needs_pytorch() { python3 -c 'import importlib.util as u; assert u.find_spec("torch")' 2>/dev/null || skip "no PyTorch"; }

test_a_rank_that_is_stuck_in_mpi() {
    program
    start in_mpi "${LAUNCH[@]}" cucheck run --log log --hang $LIMIT ../ranks in_mpi
    wait
    outcome in_mpi failed
    summary in_mpi
    leads_with "rank 1 never began it, and (is|was last seen) in MPI_Barrier at ranks.c:$(line_of MPI_Barrier)"
}

test_pytorch_ranks_that_stall() {
    needs_pytorch
    for name in skip unequal in_gloo in_loader; do start $name cucheck run --hang $LIMIT "${TORCHRUN[@]}" $name; done
    wait
    outcome skip failed
    has "rank 0 is in all-reduce 4 of a group of 2; rank 1 never began it, and is in time.sleep at job.py:$(line_of 'sleep(1000)' "$SCRIPT")"
    outcome unequal failed
    has 'ranks disagree on the size of collective 4'
    outcome in_gloo failed
    matches "rank 1 never began it, and is in .*barrier at job.py:$(line_of dist.barrier "$SCRIPT")"
    outcome in_loader failed
    has "Unreadable.__getitem__ ($SCRIPT:$(line_of os.read "$SCRIPT"))"
}

test_pytorchs_own_timeout() {
    needs_pytorch
    TIMEOUT=10 TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC=500 start skip cucheck run "${TORCHRUN[@]}" skip
    wait
    outcome skip failed
    has 'collective operation timeout'
    has "rank 0 was in all-reduce 4 of a group of 2; rank 1 never began it, and was last seen in time.sleep at job.py:"
}

test_pytorch_ranks_that_fail() {
    needs_pytorch
    for name in fault out_of_memory killed slow; do start $name cucheck run --log log "${TORCHRUN[@]}" $name; done
    wait
    for name in fault out_of_memory killed; do
        outcome $name failed
        has 'rank 1 failed first'
        summary $name
        leads_with 'rank 1 failed first, on .*, GPU 0'
        case $name in
        fault) leads_with cudaErrorAssert ;;
        killed) leads_with SIGKILL ;;
        *) has "job.py:$(line_of '1 << 40' "$SCRIPT")" ;;
        esac
    done
    outcome slow succeeded
    has 'gradient 2048'
    lacks cucheck
}

run_tests
