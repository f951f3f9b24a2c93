# shellcheck shell=bash
# Tests of jobs of test/programs/ranks.c, which hold for the real NCCL and for the fake one. The file
# that includes this one defines `program`, LAUNCH, and LIMIT in seconds.
ulimit -c 0

# start NAME COMMAND...: in the background, in a folder of its own.
start() {
    mkdir "$1"
    (
        cd "$1" || exit
        status=0
        timeout -k 5 100 "${@:2}" >../"$1.out" 2>&1 || status=$?
        echo $status >../"$1.status"
    ) &
}

# outcome NAME succeeded|failed: what it printed becomes `output`.
outcome() {
    cp "$1.out" output
    if [ "$2" = succeeded ]; then [ "$(cat "$1.status")" = 0 ]; else [ "$(cat "$1.status")" != 0 ]; fi ||
        fail "$1 has not $2:"
}

summary() { expect 0 cucheck summary "$1/log"; }
line_of() { grep -nF -m1 -- "$1" "${2:-$ROOT/test/programs/ranks.c}" | cut -d: -f1; }
matches() { grep -aqE -- "$1" output || fail "nothing like \"$1\" in:"; }
leads_with() { head -n 1 output | grep -aqE -- "$1" || fail "the first line is not like \"$1\":"; }
asleep() { echo "(is|was last seen) in sleep at ranks.c:$(line_of 'sleep(1000)')"; }

test_healthy_jobs_get_no_report() {
    program
    cases=(healthy slow same_bytes graph)
    for name in "${cases[@]}"; do
        start "$name" cucheck run --log log --hang 30 "${LAUNCH[@]}" ../ranks "$name"
    done
    wait
    for name in "${cases[@]}"; do
        outcome "$name" succeeded
        [ ! -s output ] || fail "$name is not quiet:"
        [ "$(find "$name/log" -type f | wc -l)" = 2 ] || fail "not one log for each rank: $(ls "$name/log")"
        summary "$name"
        leads_with 'no failure in ranks 0-1'
    done
}

test_a_rank_that_never_comes() {
    program
    for name in skip skip_without_blocking skip_in_split no_send; do
        start $name cucheck run --hang "$LIMIT" "${LAUNCH[@]}" ../ranks $name
    done
    wait
    for name in skip skip_without_blocking; do
        outcome $name failed
        has "ranks.c:$(line_of 'settle(ncclAllReduce'): error: libcucheck: CUCHECK_ERROR_HANG"
        has 'collective: all-reduce 4 of a group of 2, with 1024 elements of float32'
        matches "rank 0 is in all-reduce 4 of a group of 2; rank 1 never began it, and $(asleep)"
        lacks barrier
    done
    outcome skip_in_split failed
    has 'rank 0 is in all-reduce 2 of a group of 2; rank 1 never began it'
    outcome no_send failed
    matches "rank 0 is in (send|receive) 2 .*rank 1 never.* $(asleep)"
}

test_a_rank_that_never_comes_to_the_start() {
    program
    for name in skip_first skip_joining; do
        start $name cucheck run --hang "$LIMIT" "${LAUNCH[@]}" ../ranks $name
    done
    wait
    outcome skip_first failed
    has 'a call of NCCL has lasted 10 s'
    matches "rank 0 is in all-reduce 1 of a group of 2; rank 1 never began it, and $(asleep)"
    outcome skip_joining failed
    has 'collective: joining a group of 2'
    has "sleep at ranks.c:$(line_of 'sleep(1000)')"
}

test_ranks_that_disagree() {
    program
    start unequal cucheck run --hang "$LIMIT" "${LAUNCH[@]}" ../ranks unequal
    start other_reduction cucheck run "${LAUNCH[@]}" ../ranks other_reduction
    wait
    outcome unequal failed
    has 'ranks disagree on the size of collective 4 of a group of 2'
    matches 'rank 0 called all-reduce of 1048576 float32.*rank 1 called all-reduce of 1024 float32'
    outcome other_reduction succeeded
    leads_with 'ranks disagree on the reduction of collective 4'
}

test_a_rank_that_dies_without_a_word() {
    program
    for name in killed out_of_memory; do
        start $name "${LAUNCH[@]}" cucheck run --log log ../ranks $name
        start $name.outside cucheck run "${LAUNCH[@]}" ../ranks $name
    done
    wait
    summary killed
    leads_with 'rank 1 failed first, on .*, GPU 0: it was killed by SIGKILL'
    outcome killed.outside failed
    matches 'rank 1 failed first, on .*, GPU 0'
    summary out_of_memory
    leads_with 'rank 1 failed first'
    has cudaErrorMemoryAllocation
    has "ranks.c:$(line_of 'cuMemAlloc(&huge')"
    outcome out_of_memory.outside failed
    has 'rank 1 failed first'
    has cudaErrorMemoryAllocation
}

test_each_rank_under_a_command_of_its_own() {
    program
    start skip "${LAUNCH[@]}" cucheck run --log log --hang "$LIMIT" ../ranks skip
    wait
    outcome skip failed
    has 'cucheck summary log'
    lacks 'left nothing'
    summary skip
    leads_with "rank 0 was in all-reduce 4 of a group of 2; rank 1 never began it, and $(asleep)"
}
