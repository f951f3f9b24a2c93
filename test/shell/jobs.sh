#!/usr/bin/env bash
# Jobs of several ranks, with a fake driver and a fake NCCL.
# shellcheck disable=SC2016 # the inner shells expand those
. test/support/tap.sh
. test/support/jobs.sh
DRIVER=$BUILD/test/modern/libcuda.so.1
NCCL=$(mktemp -d)/libnccl.so.2
trap 'rm -r "${NCCL%/*}"' EXIT
export LD_LIBRARY_PATH=$BUILD/test/modern:${NCCL%/*} FAKE_DUMP=$ROOT/test/dumps/barrier.nvcudmp
LAUNCH=("$ROOT/test/support/launch" 2)
LIMIT=2

program() {
    [ -e "$NCCL" ] || gcc -g -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" -shared -fPIC "$ROOT/test/support/nccl.c" -o "$NCCL" \
        -Wl,-soname,libnccl.so.2,-Bsymbolic-functions "$DRIVER" -pthread
    gcc -g -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" "$ROOT/test/programs/ranks.c" -o ranks "$NCCL" "$DRIVER" "$@"
}

# eventually COMMAND...
eventually() {
    for _ in {1..600}; do
        "$@" 2>/dev/null && return
        sleep 0.05
    done
    fail "never true: $*"
}
stalled_files_are() { [ "$(find "$1/log" -name '*.stalled.jsonl' | wc -l)" = "$2" ]; }

# events FOLDER EXPRESSION: a Python condition on `events`, the lines of its logs.
events() {
    cat "$1"/*.jsonl >output
    python3 -c "import json
events = [json.loads(line) for line in open('output', encoding='utf-8')]
def of(kind, rank=None): return [x for x in events if x.get('event') == kind and rank in (None, x.get('rank'))]
assert ($2)" || fail "not true: $2"
}

test_the_operations_in_a_log() {
    program -Wl,-z,now
    start healthy cucheck run --log log "${LAUNCH[@]}" ../ranks healthy
    start graph cucheck run --log log "${LAUNCH[@]}" ../ranks graph
    start killed cucheck run --log log "${LAUNCH[@]}" ../ranks killed
    wait
    events healthy/log "[[(x['kind'], x['number'], x['count'], x['type'], x['progress']) for x in g['operations']] for g in of('state', 1)[-1]['groups']] ==
        [[('all-reduce', n, 1024, 'float32', 'finished') for n in (1, 2, 3)] + [(k, 1, 1024, 'int32', 'finished') for k in ('send', 'receive')],
        [('all-reduce', 1, 1024, 'float32', 'finished')]]"
    events healthy/log "[(a['id'] == b['id'], a['rank'], b['rank'], a['size'], a['phase']) for a, b in zip(of('state', 0)[-1]['groups'], of('state', 1)[-1]['groups'])] ==
        [(True, 0, 1, 2, 'destroyed'), (True, 1, 0, 2, 'destroyed')] and len({g['id'] for g in of('state', 0)[-1]['groups']}) == 2"
    events healthy/log "[x['exit_status'] for x in of('end')] == [0, 0] and not any('failed_call' in x or 'threads' in x for x in events)"
    events graph/log "[x['progress'] for x in of('state', 0)[-1]['groups'][0]['operations']][3:] == ['captured', 'finished']"
    # The abort has let its stream finish.
    events killed/log "[(g['phase'], g['error']['name'], g['operations'][-1]['progress']) for g in of('state', 0)[-1]['groups']] == [('aborted', 'ncclRemoteError', 'queued')]"
}

test_a_stuck_job_that_is_ended() {
    program
    for whom in command group; do
        start $whom setsid sh -c 'echo $$ >pid; exec "$@"' - cucheck run --log log "${LAUNCH[@]}" ../ranks skip
    done
    eventually stalled_files_are command 2
    eventually stalled_files_are group 2
    summary group
    leads_with "rank 0 is in all-reduce 4 of a group of 2; rank 1 never began it, and $(asleep)"
    kill -TERM -- "$(cat command/pid)" "-$(cat group/pid)"
    wait
    kill -KILL -- "-$(cat command/pid)" # this launcher passes no signal on
    for whom in command group; do
        outcome $whom failed
        matches "rank 0 (is|was) in all-reduce 4 of a group of 2; rank 1 never began it, and $(asleep)"
        [ "$(grep -c 'stay_away (' output)" = 1 ] || fail "rank 1's stack is not there once:"
        stalled_files_are $whom 0
    done
}

test_a_job_that_is_killed_with_its_commands() {
    program
    start skip setsid sh -c 'echo $$ >pid; exec "$@"' - "${LAUNCH[@]}" cucheck run --log log ../ranks skip
    eventually stalled_files_are skip 2
    kill -KILL -- "-$(cat skip/pid)"
    wait
    summary skip
    leads_with "rank 1 never began it, and $(asleep)"
}

test_a_busy_job_that_is_cancelled_gets_no_report() {
    program
    start endless setsid sh -c 'echo $$ >pid; exec "$@"' - cucheck run --log log "${LAUNCH[@]}" ../ranks endless
    eventually test -e endless/busy
    kill -TERM -- "-$(cat endless/pid)"
    wait
    outcome endless failed
    [ ! -s output ] || fail "not quiet:"
    events endless/log "len(of('end')) == 2 and not any('threads' in x for x in events)"
}

test_ranks_behind_wrappers_and_launchers() {
    program
    export SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=4 SLURM_JOB_ID=77
    start wrapped cucheck run --log log --hang $LIMIT "${LAUNCH[@]}" sh -c 'date >/dev/null; ../ranks skip & trap "kill $!" TERM; wait $!'
    wait
    outcome wrapped failed
    matches "rank 0 is in all-reduce 4 of a group of 2; rank 1 never began it, and $(asleep)"
    events wrapped/log "{(x['rank'], x['ranks'], x['job']) for x in of('start')} == {(0, 2, '77'), (1, 2, '77')} and len(of('start')) == 4"
}

# The command takes the wrapper's link before its notice, and is then stopped until a child has sent one too.
test_a_busy_command_hears_a_wrapper_before_its_child() {
    cat >late.c <<'END'
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
ssize_t send(int link, const void *bytes, size_t size, int flags)
{
    if (strcmp(program_invocation_short_name, "sh") == 0) {
        usleep(300000);
        kill(atoi(getenv("COMMAND_PID")), SIGSTOP);
        usleep(100000);
    }
    return sendto(link, bytes, size, flags, NULL, 0);
}
END
    gcc -D_GNU_SOURCE -shared -fPIC late.c -o late.so
    LD_PRELOAD=$PWD/late.so expect 1 cucheck run --log log bash -c \
        'COMMAND_PID=$PPID RANK=0 LOCAL_RANK=0 WORLD_SIZE=2 sh -c "date; kill -CONT $PPID; sleep 0.3; exit 1"; exit'
    events log "[x['command'][:2] for x in of('start', 0)] == ['sh']"
}

test_ranks_that_only_nccl_numbers() {
    program
    start spawned cucheck run --hang $LIMIT sh -c 'OWN_SIZE=2; export OWN_SIZE; OWN_RANK=1 ../ranks skip & OWN_RANK=0 ../ranks skip; kill $!; wait'
    wait
    outcome spawned failed
    has 'the program exited with 0'
    matches "rank 0 is in all-reduce 4 of a group of 2; rank 1 never began it, and $(asleep)"
}

test_a_rank_that_never_gets_to_cuda() {
    program
    start early cucheck run "${LAUNCH[@]}" sh -c '[ $RANK = 0 ] || { sleep 0.3; exit 7; }; exec ../ranks healthy'
    wait
    outcome early failed
    matches 'rank 1 failed first.*exited with 7'
}

test_reports_of_a_linked_program_reach_the_log() {
    cat >linked.c <<'EOF'
#include <cucheck.h>
#include <cuda.h>
static int swallow(const cucheck_report *report, void *data) { return 0; }
int main(int argc, char **argv)
{
    if (argc > 1)
        cucheck_set_sink((cucheck_sink){swallow, 0});
    for (int i = 0; i < 5; i++)
        CUCHECK_TRY((CUresult)400);
    CUCHECK((CUresult)2);
}
EOF
    build gcc -g linked.c -o linked
    expect 1 cucheck run --log 'a folder/100%' ./linked
    [ "$(grep -c 'error: .*CUDA_ERROR_OUT_OF_MEMORY' output)" = 1 ] || fail "not one report:"
    events 'a folder/100%' "[x.get('event') or x['code'] for x in events] == ['start', 400, 2, 'state', 'end']"
    expect 1 cucheck run --log own ./linked with its own sink
    [ ! -s output ] || fail "not quiet:"
    events own "[(x['code'], x['count']) for x in events if 'code' in x] == [(400, 1), (2, 1), (400, 5)]"
    expect 1 cucheck run "${LAUNCH[@]}" sh -c '[ $RANK = 1 ] && exec ./linked; exec sleep 30'
    matches 'linked.c:9: error: rank 1 failed first.*CUDA_ERROR_INVALID_HANDLE'
    matches 'next: .*CUDA_ERROR_OUT_OF_MEMORY'
}

test_the_account_in_json_is_a_report_too() {
    program
    start skip cucheck run --json --hang $LIMIT "${LAUNCH[@]}" ../ranks skip
    wait
    outcome skip failed
    json "[x['origin'] for x in reports] == ['fault', 'summary', 'summary'] and all(k in x for x in reports for k in
        'version library name description class code line count call file function causes hints time backtrace'.split())"
}

test_a_folder_that_cannot_hold_logs() {
    touch file
    expect 125 cucheck run --log file/logs touch ran
    has 'cannot write logs in "file/logs": Not a directory'
    expect 125 cucheck run --log file touch ran
    expect 125 cucheck run --log '' touch ran
    [ ! -e ran ]
    expect 3 cucheck run --log gone sh -c 'until [ -s gone/*.jsonl ]; do sleep 0.05; done; rm -r gone; exit 3'
    [ "$(grep -c 'cannot write the log' output)" = 1 ] || fail "not one warning:"
}

test_a_long_read_is_not_cut_short() {
    expect 0 env LC_ALL=C cucheck run "${LAUNCH[@]}" dd if=/dev/urandom of=/dev/null bs=200M count=4
    [ "$(grep -c '^4+0 records in' output)" = 2 ] || fail "not all reads were whole:"
}

# Each of these ranks is watched for 0.3 s, in the hope that it stops moving data.
test_stacks_are_not_taken_without_end_while_a_signal_waits() {
    cucheck run --log log bash -c 'trap "kill \$(jobs -p); wait" TERM
        for rank in {0..7}; do RANK=$rank WORLD_SIZE=8 nice -n 19 timeout 20 cat /dev/zero >/dev/null & done; sleep 2; touch stuck; wait' >output 2>&1 &
    eventually test -e stuck
    sent=$(date -u +%FT%T.%6NZ)
    kill $!
    wait $! || true
    events log "len(at := [x for x in of('state') if x['reason'] == 'signal']) == 8 and
        0 < sum(x.get('threads', {}).get('time', '') > '$sent' for x in at) < 8"
}

test_the_status_of_a_rank_whose_parent_is_slow_to_take_it() {
    expect 0 cucheck run --log log sh -c 'for rank in 0 1; do RANK=$rank WORLD_SIZE=2 sleep 0.3 & done; exec sleep 1.5'
    events log "[x.get('exit_status') for x in of('end')] == [0, 0]"
}

# A container that is started again has the same name and the same pids.
test_an_earlier_runs_log_of_the_same_pid_is_kept() {
    cat >wrapper <<'EOF'
echo '{"earlier":1}' >"log/$(uname -n)-$$.jsonl"
RANK=0 WORLD_SIZE=3 exec sh -c 'RANK=1 WORLD_SIZE=2 exec sleep 0.3'
EOF
    expect 0 cucheck run --log log sh -c 'sh wrapper; true'
    events log "events[0] == {'earlier': 1} and [x['rank'] for x in of('start')] == [1]"
}

test_what_a_rank_leaves_running_is_no_new_rank() {
    expect 0 cucheck run --log log sh -c '"$@"; sleep 2' - "${LAUNCH[@]}" sh -c '(sleep 0.7; grep -q x /dev/null; sleep 2) & sleep 0.2'
    [ ! -s output ] || fail "not quiet:"
    events log "len(of('start')) == 2"
}

test_a_program_that_ends_its_idle_workers_is_healthy() {
    program
    workers='for rank in 0 1; do RANK=$rank WORLD_SIZE=2 sleep 30 & done; sleep 3; kill -$0 $(jobs -p); wait'
    start terminated cucheck run --log log bash -c "exec 2>/dev/null; $workers" TERM
    start killed cucheck run --log log bash -c "exec 2>/dev/null; $workers" KILL
    start alone cucheck run --log log sh -c 'OWN_RANK=0 OWN_SIZE=1 ../ranks skip & until [ -e log/*-$!.stalled.jsonl ]; do sleep 0.1; done; kill $!; sleep 0.5'
    wait
    for name in terminated killed alone; do
        outcome $name succeeded
        [ ! -s output ] || fail "$name is not quiet:"
        summary $name
        leads_with 'note: no failure'
    done
}

test_more_ranks_than_the_limit_on_descriptors() {
    ulimit -Sn 40
    expect 0 cucheck run --log log "${LAUNCH[0]}" 64 sh -c 'ulimit -n; exec sleep 2'
    [ "$(sort -u output)" = 40 ] || fail "not only the program's own limit:"
    events log "sorted(x['rank'] for x in of('end')) == list(range(64))"
}

test_a_crash_is_not_placed_where_its_rank_last_waited() {
    expect 1 cucheck run "${LAUNCH[@]}" python3 -c 'import os, time
time.sleep(2 if os.environ["RANK"] == "1" else 60)
os.kill(os.getpid(), 11)'
    has 'rank 1 failed first'
    matches 'rank 0 was last seen in time.sleep'
    lacks 'rank 1 was last seen'
}

test_ranks_in_pid_namespaces_of_their_own() {
    unshare -pf --mount-proc true || skip "no pid namespace can be made"
    program
    start inside unshare -pf --mount-proc --kill-child cucheck run --hang $LIMIT "${LAUNCH[@]}" \
        sh -c 'unshare -pf --kill-child ../ranks skip & trap "kill -KILL $!" TERM; wait $!'
    wait
    outcome inside failed
    matches "rank 0 is in all-reduce 4 of a group of 2; rank 1 never began it, and $(asleep)"
}

run_tests
