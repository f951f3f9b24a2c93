#!/usr/bin/env bash
# cucheck summary, on the logs of made-up jobs. Each diagnosis has a look-alike that must not get it.
. test/support/tap.sh

# write_logs PYTHON: runs that with the names of job_logs.py, into a new folder `logs`.
write_logs() {
    rm -rf logs
    PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$ROOT/test/support python3 -c "from job_logs import *
$1"
}

summarise() {
    write_logs "$1"
    expect 0 cucheck summary logs
}

leads_with() { head -n 1 output | grep -qF -- "$1" || fail "no \"$1\" in the first line:"; }
has_line() { grep -q -- "^  $1: *$2" output || fail "no line \"$1: $2\" in:"; }
has_no_trouble() { leads_with 'cucheck: note: no failure'; }

test_a_fault_leads_though_its_victims_complained_first() {
    summarise 'for r, p in job(8).items():
    if r == 3: p.report(50.8, PREVIEW).report(53, FAULT).report(53.1, SURFACED).exit(54, 1)
    elif r < 6: p.report(50 + r / 100, REMOTE).die(51, ABORT)
    else: p.cancel(55, 5)'
    first_line_is 'solver.cu:5: error: rank 3 failed first, on node1, GPU 1: CUDA runtime: cudaErrorIllegalAddress (700) in kernel weigh(float*)'
    has_line cause 'a thread read past a buffer'
    has_line hint 'check the index'
    has_line process 'node1, rank 3, pid 103, GPU 1, Fake GPU, 2026-01-31T12:00:50.800000Z'
    has_line 'then' 'ranks 0-2, 4-5 on node0, node1 and node2: NCCL: ncclRemoteError (6)'
    has_line 'then' 'ranks 6-7 on node3: ended by SIGTERM'
    lacks GPU_FAULT
    lacks 'sync()'
}

test_ranks_that_fail_alike_are_ranges() {
    summarise 'for r, p in job(512, start=None).items():
    if r not in (4, 5, 6, 8): p.report(10 + (r != 7) * 5 + r / 1000, NO_MEMORY, causes=[f"{r} MiB are free"])'
    leads_with 'main.cu:6: error: rank 7 failed first, on node3: CUDA runtime: cudaErrorMemoryAllocation'
    has_line cause '7 MiB are free'
    has_line alike 'ranks 0-3, 7, 9-511 on node0, node1 and 253 more hosts, within 5.5 s'
    has_line silent 'ranks 4-6, 8 left nothing'
    lacks 'too close'
}

test_a_killed_rank_leads_though_it_was_noticed_late() {
    summarise 'for r, p in job(4).items():
    if r == 2: p.die(51, KILL, group(r, 4, 3))
    else: p.die(50.4, ABORT, group(r, 4, 4, error={"name": "ncclRemoteError", "time": stamp(50)}))'
    leads_with 'rank 2 failed first, on node1, GPU 0: it was killed by SIGKILL'
    has_line waiting 'ranks 0-1, 3 were in all-reduce 4 of a group of 4; rank 2 never began it, and was killed by SIGKILL'
    has_line hint '.*OOM killer.* on node1'
    summarise 'for r, p in job(4).items(): p.die(51, KILL) if r == 2 else p.exit(50.4, 1)'
    leads_with 'rank 2 failed first'
    has_line order 'too close to call'
}

test_a_launchers_sigkill_is_no_cause() {
    summarise 'for r, p in job(4).items(): p.exit(50, 1) if r == 2 else p.die(51, KILL)'
    leads_with 'rank 2 failed first, on node1, GPU 0: it exited with 1'
    lacks OOM
    summarise 'j = job(2); j[1].exit(50, 1); j[0].die(80, KILL)'
    leads_with 'rank 1 failed first'
    summarise 'j = job(2); j[0].cancel(50, 0); j[1].state(50, "signal", 0).end(50.1, signal=KILL, asked_to_end=TERM)'
    has_no_trouble
}

test_an_exception_after_an_allocation_failed() {
    summarise 'j = job(2)
j[1].exit(51, 1, group(1, 2, 3), idle=1, failed_call=failed_allocation(50))
j[0].cancel(52, 2, group(0, 2, 4), waiting=IN_SYNC)'
    first_line_is 'train.py:12: error: rank 1 failed first, on node0, GPU 1: it exited with 1 after cuMemAlloc gave CUDA_ERROR_OUT_OF_MEMORY at train.py:12'
    has 'for 2.0 GiB'
    has_line hint 'it probably ran out of GPU memory'
    summarise 'j = job(2); j[1].exit(51, 1, failed_call=failed_allocation(10)); j[0].cancel(52, 1)'
    lacks MEMORY
}

test_a_rank_that_fails_while_ahead_is_no_victim() {
    summarise 'j = job(2); j[1].exit(51, 1, group(1, 2, 5)); j[0].die(51.2, TERM, group(0, 2, 4))'
    leads_with 'rank 1 failed first'
    lacks 'never began'
}

test_handled_reports_are_no_cause() {
    summarise 'j = job(4)
j[0].report(5, NO_MEMORY).cancel(60, 9)
j[1].report(49, BAD_VALUE, origin="trace").cancel(60, 9)
j[2].report(48, NO_MEMORY).exit(70, 0)
j[3].exit(50, 3)'
    leads_with 'rank 3 failed first, on node1, GPU 1: it exited with 3'
    has_line handled 'ranks 0, 2 on .*cudaErrorMemoryAllocation'
    summarise 'for p in job(2).values(): p.report(5, NO_MEMORY).exit(6, 0)'
    has_no_trouble
    summarise 'j = job(2, start=None); j[0].report(5, NO_MEMORY); j[1].report(4000, FAULT)'
    leads_with 'rank 1 failed first'
    has_line perhaps 'rank 0 on node0: .*cudaErrorMemoryAllocation'
    summarise 'j = job(2, start=None)
j[0].report(5, NO_MEMORY).report(6, NO_MEMORY, origin="repeat", count=10); j[1].report(9, BAD_VALUE)'
    leads_with 'rank 1 failed first'
}

test_the_first_of_a_processs_last_errors_leads() {
    summarise 'job(1)[0].report(1, BAD_VALUE, line=2).report(50, NO_MEMORY).report(50.1, BAD_VALUE).exit(50.2, 1)'
    leads_with 'main.cu:6: error: rank 0 failed, on node0'
    has_line next '.*cudaErrorInvalidValue.* at main.cu:8'
}

test_clocks() {
    summarise 'j = job(4); j[0].report(50, NO_MEMORY).exit(51, 1); j[2].report(50.4, BAD_VALUE).exit(51, 1)'
    has_line order "too close to call whether rank 0 or rank 2 on node1 failed first: the hosts' clocks are taken to differ by up to 1 s"
    has_line also 'rank 2 on node1: .*cudaErrorInvalidValue'
    summarise 'j = job(4, clock_error_s=0.01); j[0].report(50, NO_MEMORY).exit(51, 1); j[2].report(50.4, BAD_VALUE).exit(51, 1)'
    lacks 'too close'
    summarise 'j = job(4, clock_error_s=4); j[0].report(50, NO_MEMORY).exit(51, 1); j[2].report(55, BAD_VALUE).exit(56, 1)'
    has 'clocks may differ by up to 8 s'
    summarise 'j = job(2); j[0].report(50.001, NO_MEMORY).exit(51, 1); j[1].report(50, BAD_VALUE).exit(51, 1)'
    leads_with 'rank 1 failed first'
    lacks 'too close'
}

test_a_skipped_collective_in_a_running_job() {
    summarise 'j = job(2)
j[0].stall(group(0, 2, 4), waiting=IN_SYNC, threads=threads("synchronize", 21))
j[1].stall(group(1, 2, 3), threads=threads("time.sleep", 31))'
    first_line_is 'train.py:20: error: rank 0 is in all-reduce 4 of a group of 2; rank 1 never began it, and is in time.sleep at train.py:31'
    has_line called 'step (train.py:20)'
    has_line process 'node0, rank 1, pid 101, GPU 1'
}

test_a_skipped_collective_after_the_job() {
    local sentence='rank 0 was in all-reduce 4 of a group of 2; rank 1 never began it, and was last seen in time.sleep at train.py:31'
    summarise 'j = job(2)
j[0].report(50, NCCL_HANG).state(50, "hang", 10, group(0, 2, 4, operation(4, "unfinished"))).exit(50.5, 1)
j[1].state(50, "hang", 10, group(1, 2, 3), threads=threads("time.sleep", 31))
j[1].report(55, REMOTE).exit(56, 1, group(1, 2, 4))'
    leads_with "$sentence"
    summarise 'j = job(2)
j[0].die(650, ABORT, group(0, 2, 4, operation(4, "finished"), phase="aborted"), idle=600)
j[1].die(680, KILL, group(1, 2, 3), idle=630, threads=threads("time.sleep", 31))'
    leads_with "$sentence"
    has_line 'then' 'rank 0 on node0: ended by SIGABRT while waiting'
    lacks OOM
    summarise 'j = job(2)
j[0].state(650, "ended", 600, group(0, 2, 4)).end(650)
j[1].state(650.2, "ended", 600, group(1, 2, 3), threads=threads("time.sleep", 31)).end(650.2)'
    leads_with "$sentence"
}

test_a_rank_that_left_early() {
    summarise 'j = job(2); j[1].exit(40, 0, group(1, 2, 3)); j[0].cancel(70, 30, group(0, 2, 4))'
    leads_with 'rank 0 was in all-reduce 4 of a group of 2; rank 1 never began it, and exited with 0'
    summarise 'for r, p in job(3).items(): p.exit(40, 0) if r == 1 else p.report(39.9, REMOTE).exit(41, 1)'
    leads_with 'rank 1 ended first, on node0, GPU 1: it exited with 0'
    summarise 'j = job(2); j[1].exit(40, 0, group(1, 2, 3)); j[0].exit(41, 0, group(0, 2, 4))'
    leads_with 'error: rank 0 began all-reduce 4 of a group of 2; rank 1 never began it, and exited with 0'
    summarise 'j = job(2); j[1].exit(40, 0, group(1, 2, 4)); j[0].exit(99, 0, group(0, 2, 4), idle=59)'
    first_line_is 'cucheck: note: no failure in ranks 0-1'
}

test_a_rank_that_is_merely_behind_is_not_guilty() {
    summarise 'j = job(2); j[0].cancel(50, 20, group(0, 2, 4), waiting=IN_SYNC); j[1].cancel(50, 0.2, group(1, 2, 3))'
    has_no_trouble
    summarise 'j = job(2); j[1].cancel(50, 0, group(1, 2, 3))
j[0].state(50.1, "signal", 0, group(0, 2, 4)).report(50.4, REMOTE).die(80, KILL, group(0, 2, 4), idle=30)'
    has_no_trouble
    summarise 'j = job(2); j[1].state(50, "hang", 0, group(1, 2, 3))
j[0].report(50, NCCL_HANG).state(50, "hang", 10, group(0, 2, 4, operation(4, "unfinished")))'
    leads_with 'rank 1 had not begun it, but had queued other work just before'
    lacks never
}

test_old_and_missing_states_prove_nothing() {
    summarise 'j = job(2); j[1].stall(group(1, 2, 3), threads=threads("time.sleep", 31))
j[1].exit(200, 0, group(1, 2, 9)); j[0].stall(group(0, 2, 4)).end(200, exit_status=0)'
    has_no_trouble
    lacks sleep
    summarise 'j = job(2); j[1].stall(group(1, 2, 3), threads=threads("time.sleep", 31))
j[0].stall(group(0, 2, 9, operations=[operation(8, "finished"), operation(9)]))'
    lacks 'never began'
    summarise 'j = job(3); j[1].stall(); j[0].stall(group(0, 3, 4), waiting=IN_SYNC)'
    leads_with 'rank 0 is in all-reduce 4 of a group of 3; nothing is known of ranks 1-2 in that group'
    lacks never
}

test_graphs_weaken_the_counts() {
    summarise 'j = job(2); j[0].stall(group(0, 2, 4)); j[1].stall(group(1, 2, 3, has_graphs=True))'
    leads_with 'rank 1 never began it outside a graph'
    has_line hint '.*CUDA graphs'
    summarise 'j = job(2); j[0].exit(9, 0, group(0, 2, 4)); j[1].exit(9, 0, group(1, 2, 3, operation(3, count=8), has_graphs=True))'
    has_no_trouble
}

# disagree FIELDS: rank 2 of 4 has them in its last operation, and all exit with 0.
disagree() {
    summarise "for r, p in job(4).items(): p.exit(9, 0, group(r, 4, 4, operation(4, line=22, $1) if r == 2 else operation(4, ${2-})))"
}

test_ranks_that_disagree() {
    disagree count=512
    first_line_is 'train.py:22: error: ranks disagree on the size of collective 4 of a group of 4: rank 2 called all-reduce of 512 float32 (sum) at train.py:22; ranks 0-1, 3 called all-reduce of 1024 float32 (sum) at train.py:20'
    disagree 'kind="all-gather"'
    leads_with 'on the kind of'
    disagree 'count=2048, type="float16"'
    leads_with 'on the type of'
    disagree 'reduction="max"'
    leads_with 'on the reduction of'
    disagree 'kind="broadcast", root=2' 'kind="broadcast", root=0'
    leads_with 'on the root of'
    disagree 'kind="all-gather", count=2048, type="float16"' 'kind="all-gather"'
    has_no_trouble
    disagree reduction=None
    has_no_trouble
}

test_sends_and_receives() {
    local sender='j = job(4); send = operation(2, kind="send", peer=1)
j[2].stall(group(0, 2, 0, send, peers=[{"peer": 1, "sends": 2, "receives": 0}]))
def receiver(count, last=None, **more):
    peers = [{"peer": 0, "sends": 0, "receives": count}] if count else []
    j[3].stall(group(1, 2, 0, last, peers=peers, **more), threads=threads("time.sleep", 31))
'
    summarise "$sender"'receiver(1)'
    leads_with 'rank 2 is in send 2 to rank 3, in a group of 2; rank 3 never began the receive, and is in time.sleep'
    summarise "$sender"'receiver(2, operation(2, kind="receive", peer=0, count=8, line=25))'
    leads_with 'the size of transfer 2 of a group of 2: rank 2 called send of 1024 float32 at train.py:20; rank 3 called receive of 8 float32 at train.py:25'
    summarise "$sender"'receiver(2, operation(2, kind="receive", peer=0))'
    has_no_trouble
    summarise "$sender"'receiver(0, has_more_peers=True)'
    lacks never
}

test_a_group_that_a_rank_never_joined() {
    summarise 'for r, p in job(4).items():
    p.stall(threads=threads("download", 7)) if r == 1 else p.stall(group(r, 4, 0, phase="joining"))'
    leads_with 'ranks 0, 2-3 are joining a group of 4; rank 1 never joined it, and is in download at train.py:7'
    summarise 'for r, p in job(4).items(): r == 1 or p.stall(group(r, 4, 0, phase="joining"))'
    leads_with 'nothing is known of rank 1'
}

test_a_chain_leads_with_its_end() {
    summarise 'j = job(3)
j[0].stall(group(0, 2, 4))
j[1].stall(group(1, 2, 3), group(0, 2, 7, name="b"), threads=threads("synchronize", 21))
j[2].stall(group(1, 2, 6, name="b"), threads=threads("time.sleep", 31))'
    leads_with 'rank 1 is in all-reduce 7 of a group of 2; rank 2 never began it, and is in time.sleep'
    has_line waiting 'rank 0 is in all-reduce 4 of a group of 2; rank 1 never began it'
}

test_groups_in_opposite_orders() {
    summarise 'j = job(2)
j[0].stall(group(0, 2, 4), group(0, 2, 6, name="b")); j[1].stall(group(1, 2, 3), group(1, 2, 7, name="b"))'
    leads_with 'ranks wait for each other: rank 0 is in all-reduce 4'
    has_line waiting 'rank 1 is in all-reduce 7 of a group of 2; rank 0 never began it'
    local both='for r, p in job(2).items():
    p.stall(group(r, 2, 1, operation(1, order=5)), group(r, 2, 1, operation(1, line=24, order=ORDER), "b"), waiting=IN_SYNC)'
    summarise "${both/ORDER/6 - 2 * r}"
    leads_with 'opposite orders: rank 0 began all-reduce 1 of one at train.py:20 before all-reduce 1 of the other at train.py:24; rank 1'
    summarise "${both/ORDER/6}"
    lacks opposite
}

test_a_collective_that_all_began() {
    summarise 'for r, p in job(4).items():
    p.report(50, NCCL_HANG).state(50, "hang", 10, group(r, 4, 4 + r, operations=[operation(4, "unfinished"), operation(4 + r)]))'
    leads_with 'ranks 0-3 are in all-reduce 4 of a group of 4; all of its ranks began it, and it did not finish'
    has_line hint 'look at the network'
    summarise 'for r, p in job(2).items(): p.stall(group(r, 2, 4), waiting=IN_SYNC)'
    leads_with 'it is not known to have finished'
    summarise 'for r, p in job(2).items(): p.stall(group(r, 2, 4), threads=threads("next", 5))'
    first_line_is 'train.py:5: error: no rank queues GPU work: ranks 0-1 are in next at train.py:5'
    has_line hint '.*or only idle'
}

test_a_stuck_kernel_is_its_ranks_own_failure() {
    summarise 'j = job(2)
j[0].report(50, NCCL_HANG).state(50, "hang", 10, group(0, 2, 4, operation(4, "unfinished"))).exit(51, 1)
j[1].state(50, "hang", 10, group(1, 2, 4)).report(52, KERNEL_HANG).exit(53, 1)'
    leads_with 'spin.cu:3: error: rank 1 failed first'
}

test_a_wait_outside_cuda() {
    summarise 'for r, p in job(64).items():
    p.cancel(50, 30, threads=threads("read", 9) if r == 5 else threads("MPI_Barrier", 40, is_running=True))'
    first_line_is 'train.py:9: error: no rank queues GPU work: rank 5 was last seen in read at train.py:9; ranks 0-4, 6-63 were last seen in MPI_Barrier at train.py:40'
    summarise 'for r, p in job(2).items(): p.cancel(50, 30, threads=threads("read", 9) if r else threads("MPI_Recv", 40))'
    has_line hint 'the others may be waiting for rank 1'
    summarise 'for p in job(2).values(): p.cancel(50, 30, threads=threads("tokenize", 9, is_running=True))'
    has_no_trouble
}

test_ranks_with_no_end_or_no_log() {
    summarise 'for r, p in job(8).items(): r in (2, 3) or p.report(50, REMOTE).exit(51, 1)'
    leads_with 'error: ranks 2-3 on node1 started, and have no end'
    has_line hint '.*lost its host; the others have ended'
    summarise 'for r, p in job(8, range(7)).items(): p.cancel(50, 30)'
    leads_with 'error: rank 7 left nothing'
    summarise 'job(8)[5].exit(50, 1)'
    leads_with 'rank 5 failed first'
    has_line 'no end' 'ranks 0-4, 6-7 on'
    summarise 'job(8)'
    first_line_is 'cucheck: note: no failure so far in ranks 0-7'
}

test_lost_statuses() {
    summarise 'j = job(2); j[1].end(50); j[0].end(50.5); Process(None, None, pid=7).end(52, exit_status=1)'
    leads_with 'rank 1 failed first, on node0: it ended with no known status'
    summarise 'j = job(2); j[1].end(50); j[0].end(50.5); Process(None, None, pid=7).end(52, exit_status=0)'
    has_no_trouble
}

test_threads_are_grouped_and_bounded() {
    summarise 'for r, p in job(40).items():
    extra = [thread("recv", 50, offset=r, ids=[2, 3], name=f"net_{r}"), *(thread("odd", 60 + i) for i in range(r == 9 and 30))]
    p.stall(threads=threads("MPI_Wait", 40, extra, offset=r) | ({"problem": "ptrace was refused"} if r < 3 else {}))
    Process(r, 40, pid=900 + r, worker_of=100 + r).stall(uses_cuda=False, threads=threads("read", 3))'
    has_line threads '1 thread "python" of rank 9'
    has '[3 frames of libraries]'
    has '[29 more stacks'
    [ "$(grep -c 'ptrace was refused' output)" = 1 ]
    [ "$(wc -l <output)" -le 45 ]
    expect 0 cucheck summary --json logs
    json '[t["text"] for t in r["threads"][30:]] == ["the main threads of ranks 0-39", "80 threads \"net\" of ranks 0-39", "40 workers of ranks 0-39"]'
}

test_wrappers_and_workers_are_part_of_their_rank() {
    summarise 'for r in range(2):
    shell = Process(r, 2, pid=50 + r, command="sh run.sh")
    Process(r, 2, 1, pid=70 + r, worker_of=100 + r).end(2, exit_status=1)
    Process(r, 2, 0.5).exit(9, 0)
    shell.end(9.1, exit_status=0)'
    first_line_is 'cucheck: note: no failure in ranks 0-1'
    lacks attempt
    summarise 'Process(0, 2).cancel(12, 2); Process(1, 2, pid=50, command="sh").end(9.1, exit_status=137)
Process(1, 2, 0.5).state(9, "ended", 0).end(9)'
    leads_with 'rank 1 failed first'
    has_line hint 'SIGKILL'
}

test_attempts_are_kept_apart() {
    local first='j = job(2, **NAME); j[1].report(5, FAULT).exit(6, 1); j[0].cancel(7, 1)'
    local second='j = job(2, start=10, **NAME); j[0].report(15, NO_MEMORY).exit(16, 1); j[1].cancel(17, 1)'
    for names in '{"job": "a"}/{"job": "b"}' '{}/{}'; do
        summarise "${first/NAME/${names%/*}}; ${second/NAME/${names#*/}}"
        leads_with 'main.cu:6: error: rank 0 failed first'
        has_line attempt '2.*The logs hold 2'
        has_line attempt '1.*rank 1 failed first.*cudaErrorIllegalAddress'
        lacks also:
    done
    summarise "${first/NAME/{\}}"'; [p.exit(20, 0) for p in job(2, start=10).values()]'
    has_no_trouble
    has 'solver.cu:5: error: rank 1 failed first'
    summarise 'Process(1, 2).exit(5, 1); Process(0, 2, 60).exit(70, 0); Process(1, 2, 60.1).exit(70, 0)'
    first_line_is 'cucheck: note: no failure in ranks 0-1'
    summarise 'Process(0, 2).exit(0.1, 0); Process(1, 2, 0.2).exit(0.3, 0)'
    lacks attempt
}

test_processes_with_no_rank() {
    summarise 'for pid in (7, 8, 9): Process(None, None, None, pid=pid).report(20 - pid, NO_MEMORY)'
    leads_with 'main.cu:6: error: process 9 on node0 failed first'
    has_line alike 'process 7 on node0, process 8 on node0 and 1 more'
    lacks 'left nothing'
    summarise 'p = Process(None, None); p.report(5, FAULT); p.common |= {"rank": 1, "ranks": 2}; p.exit(6, 1)'
    leads_with 'rank 1 failed'
}

test_the_first_releases_log() {
    expect 0 cucheck summary "$ROOT/test/abi/reports-v1.jsonl"
    leads_with 'error: rank 3 failed, on node1, GPU 0: CUDA runtime: cudaErrorAssert (710) in kernel asserts(int*, long)'
}

test_the_json_is_a_report() {
    local job
    for job in 'job(2)[1].report(5, FAULT, line="five").exit(6, 1)' 'job(2)[1].die(5, KILL)' 'job(2)' \
        'j = job(2); j[0].stall(group(0, 2, 4)); j[1].stall(group(1, 2, 3))'; do
        write_logs "$job"
        expect 0 cucheck summary --json logs
        [ "$(wc -l <output)" = 1 ]
        json 'r["version"] == 1 and r["origin"] == "summary" and all(type(r[name]) is kind for kind, names in
            {str: "library name description class call file function time headline verdict", int: "code line count",
             list: "causes hints backtrace advice failures", bool: "trouble"}.items() for name in names.split())'
    done
    json 'r["rank"] == 1 and r["collectives"][0]["waiting"] == [[0, 0]] and r["collectives"][0]["absent"] == [[1, 1]]'
}

FAILED_JOB='for r, p in job(4).items(): p.report(5, FAULT).exit(6, 1) if r == 2 else p.report(6, REMOTE).exit(7, 1)'

test_input_in_every_form() {
    summarise "$FAILED_JOB"
    mv output clean
    same() { "$@" 2>warnings | diff clean - || fail "$* differs"; }
    same cucheck summary logs/node1-103.jsonl logs logs/ ./logs/node0-100.jsonl
    [ ! -s warnings ]
    mkdir -p deep/er && cp logs/* deep/er && ln -s .. deep/er/loop && mkfifo deep/fifo
    same cucheck summary deep
    for prefix in '[rank3]: ' '3: ' '[1,0]<stderr>:' '{a} {b: '; do
        cat logs/* | sed "s/^/$prefix/; s/\$/\r/; 1s/^/\xef\xbb\xbf/" >captured
        same cucheck summary - <captured
        [ ! -s warnings ]
    done
    cat logs/* | tr -d '\n' >joined
    same cucheck summary joined
    { echo Epoch 1; cat logs/*; cucheck summary --json logs; printf '{"loss": 1}\n{"version":1,"origin":"ca'; } >torn
    same cucheck summary torn
    [ "$(cat warnings)" = 'cucheck: torn:1: skipped this line and 2 more that are no whole reports or events' ]
    for i in $(seq 50); do echo text >"logs/$i.txt"; done
    same cucheck summary logs
    [ "$(wc -l <warnings)" = 6 ]
}

test_bad_input() {
    expect 2 cucheck summary
    expect 1 cucheck summary nowhere
    has 'cannot read nowhere: No such file'
    mkdir empty
    expect 1 cucheck summary empty
    has 'found no file'
    echo 'main.cu:6: error: CUDA runtime' >text
    expect 1 cucheck summary text
    has 'found no report or event'
    echo '{"version":2,"event":"start"}' >newer
    expect 1 cucheck summary newer
    has 'format version 2'
    write_logs "$FAILED_JOB"
    expect 1 cucheck summary logs nowhere
    has 'rank 2 failed first'
}

test_strange_lines_do_no_harm() {
    summarise 'p = Process(2**31 - 1, 2**31 - 1, host="a\x1b[2J\nb"); p.write({"event": "future", "x": [{}]})
p.stall(group(2**31 - 2, 2**31 - 1, 2**59, peers=[1, {"peer": -5}]), waiting=[], threads={"stacks": [7], "where": 1})
p.report(200, FAULT, kernel="k\x07", causes=["c\x1b\x9b", 5], notes=[{"label": "\x1b"}, 3], device="x", call=None)'
    has 'ranks 0-2147483646 left nothing'
    has 'a\x1b[2J\nb'
    ! grep -qP '[\x00-\x09\x0b-\x1f]|\x{9b}' output || fail "control characters in:"
}

test_a_rank_that_works_on_between_its_watchdogs_two_aborts() {
    local sleeper='j = job(2); j[1].die(50.1, TERM, group(1, 2, 3), idle=16, threads=threads("time.sleep", 31))'
    summarise "$sleeper"'; j[0].die(50, ABORT, group(0, 2, 4, phase="aborted"), idle=0.25)'
    leads_with 'rank 0 was in all-reduce 4 of a group of 2; rank 1 never began it, and was last seen in time.sleep'
    has_line 'then' 'rank 0 on node0: ended by SIGABRT while waiting'
    for own in 'die(50, ABORT, group(0, 2, 4))' 'exit(50, 1, group(0, 2, 4, phase="aborted"))' \
        'die(50, ABORT, group(0, 2, 4, phase="aborted"), failed_call=failed_allocation(49.5))'; do
        summarise "$sleeper; j[0].$own"
        leads_with 'rank 0 failed first'
    done
}

test_busy_ranks_that_outlive_their_launcher_are_not_stuck() {
    summarise 'for p in job(2).values(): p.state(50, "stalled", 0)'
    has_no_trouble
}

test_workers_that_a_successful_program_ended() {
    for ending in TERM KILL; do
        summarise "for r, p in job(2).items(): p.die(50, $ending, group(r, 2, 4), idle=30).dismiss()"
        first_line_is 'cucheck: note: no failure in ranks 0-1'
    done
    summarise 'Process(None, None, pid=7).end(52, exit_status=0); Process(None, None, 1).die(50, TERM, idle=30)'
    has_no_trouble
    summarise 'j = job(2); j[1].die(50, KILL).dismiss(); j[0].die(51, TERM).dismiss()'
    leads_with 'rank 1 failed first'
    summarise 'for r, p in job(2).items(): p.die(50, TERM, group(r, 2, 4 - r), idle=30).dismiss()'
    leads_with 'rank 1 never began it'
}

test_a_signal_that_the_job_outlived_excuses_nothing() {
    local job='for r, p in job(2).items():
    p.state(50, "signal", 0)
    if r: p.report(END, FAULT)
    p.state(END + 1, "ended", 0).end(END + 1, exit_status=1)'
    summarise "${job//END/3600}"
    leads_with 'rank 1 failed first'
    lacks SIGTERM
    summarise "${job//END/55}"
    has_no_trouble
}

test_a_helper_on_the_gpu_does_not_stand_for_its_rank() {
    summarise 'for r, p in job(2).items():
    Process(r, 2, 5, pid=70 + r, command="python probe.py").exit(6, 0)
    p.cancel(50, 30, threads=threads("read", 9) if r else threads("MPI_Barrier", 40))'
    leads_with 'rank 1 was last seen in read at train.py:9'
}

test_a_timeout_in_gloo_points_at_the_rank_that_stayed_away() {
    local job='j = job(2); j[0].exit(50, 1, idle=9, threads=threads("CALL", 18)); j[1].die(50.1, TERM, idle=9, threads=threads("time.sleep", 13))'
    summarise "${job/CALL/c10d::Work::wait}"
    leads_with 'rank 0 failed first'
    has_line hint '.*see why rank 1 did not come'
    summarise "${job/CALL/read}"
    lacks 'did not come'
}

run_tests
