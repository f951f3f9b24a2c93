#!/usr/bin/env bash
# Where --guard puts buffers, and what it must leave as it is, with a fake driver.
# shellcheck disable=SC2016 # some words are meant to stay unexpanded
. test/support/tap.sh
export LD_LIBRARY_PATH=$BUILD/test/modern

# program PATH [FLAG...]
program() {
    mkdir -p "$(dirname "$1")"
    gcc -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" "$ROOT/test/programs/guarded.c" -o "$@" "$BUILD/test/modern/libcuda.so.1"
}
guarded() { expect 0 timeout 60 cucheck run --no-dump "$@"; }

test_copies_keep_to_their_buffers() {
    program guarded
    expect 0 ./guarded bounds
    for mode in --guard --guard=exact --guard=before; do
        guarded $mode ./guarded bounds
        lacks unguarded
    done
}

test_a_graph_is_updated_between_guarded_and_unguarded() {
    program guarded
    expect 0 ./guarded updates
    guarded --guard ./guarded updates
    has '2 of 6 allocations'
}

test_copies_between_contexts_name_both() {
    program guarded
    guarded --guard ./guarded two_contexts
    has '1 of 3 allocations'
}

test_a_handle_that_is_opened_twice() {
    program guarded
    guarded --guard ./guarded shares
}

test_a_pools_statistics_count_guarded_buffers() {
    program guarded
    guarded --guard ./guarded pool
    first_line_is '1024 used, at most 5120'
}

test_jax_is_told_how_to_be_guarded() {
    gcc -shared -x c /dev/null -o xla_cuda_plugin.so
    program with_jax -Wl,--no-as-needed "$PWD/xla_cuda_plugin.so"
    guarded --guard ./with_jax pool
    has 'set XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async'
    XLA_PYTHON_CLIENT_ALLOCATOR=cuda_async guarded --guard ./with_jax pool
    lacks JAX
    program plain
    guarded --guard ./plain pool
    lacks JAX
}

test_exact_keeps_scratch_memory_aligned() {
    program plain
    guarded --guard=exact ./plain alignments
    first_line_is '1 4'

    program with_thrust -DAS_THRUST -s
    guarded --guard=exact ./with_thrust alignments
    first_line_is '0 4'

    gcc -shared -x c /dev/null -o libcusparse.so
    program with_library -Wl,--no-as-needed "$PWD/libcusparse.so"
    guarded --guard=exact ./with_library alignments
    first_line_is '0 4'

    program libcufft.so
    guarded --guard=exact ./libcufft.so alignments
    first_line_is '0 0'
}

test_every_kind_lies_against_unmapped_addresses() {
    program guarded
    for mode in --guard --guard=exact --guard=before '--strict --guard=before'; do
        for kind in device ordered pinned managed; do
            # shellcheck disable=SC2086
            guarded $mode ./guarded layouts $kind
            lacks unguarded
        done
    done
}

test_calls_on_pinned_and_managed_memory_are_as_bare() {
    program guarded
    expect 0 ./guarded host_calls
    for mode in --guard --guard=exact --guard=before; do
        guarded $mode ./guarded host_calls
        lacks cucheck
    done
}

test_the_slack_of_pinned_and_managed_memory_is_checked() {
    program guarded
    for pair in 'pinned:pinned host' managed:managed one_of_many:managed; do
        for end in free reset exit; do
            expect 1 cucheck run --guard ./guarded write "${pair%:*}" 1000 $end
            has "1 byte changed past the end of a ${pair#*:} buffer of 1000 bytes, at offsets 1000 to 1000"
            [ "$(grep -c ': error: ' output)" = 1 ] || fail "not one report:"
            guarded --guard ./guarded write "${pair%:*}" 999 $end
            lacks cucheck
        done
        expect 1 cucheck run --guard ./guarded write "${pair%:*}" -1 free
        has "before the start of a ${pair#*:} buffer"
        has 'suspect:   writer<<<'
        has 'under --guard=before'
    done
}

test_small_managed_buffers_keep_to_the_budget() {
    program guarded
    CUCHECK_GUARD_BUDGET=0.1 expect 1 cucheck run --guard ./guarded write one_of_many 1000 free
    lacks unguarded
    CUCHECK_GUARD_BUDGET=0.01 guarded --guard ./guarded write one_of_many 0 free
    has '31 of 41 allocations'
}

test_a_fault_before_the_start_names_its_buffer() {
    program guarded
    touch nvidia-uvm nvidia-uvm-tools
    export FAKE_DEVICES=$PWD FAKE_DUMP=$ROOT/test/dumps/finished_warp.nvcudmp
    for pair in device:device 'pinned:pinned host' managed:managed; do
        expect 1 cucheck run --guard=before --no-dump ./guarded write "${pair%:*}" -1 fault
        has "within the 4096 bytes just before the start of a ${pair#*:} buffer of 1000 bytes"
        has 'for the line, run: compute-sanitizer --tool memcheck --kernel-name kne=_Z6writerPc ./guarded write'
    done
    expect 1 cucheck run --guard=before ./guarded write device 5000 free
    has 'past the end of a device buffer of 1000 bytes, at offsets 5000 to 5000'
}

offered_command() { sed -n 's/^  hint: *for the line, run: //p' output; }

test_the_offered_command_has_the_programs_own_words() {
    program 'my prog'
    local words=('./my prog' write pinned 1000 free '' "it's" '$(touch made)' '*' '~' $'a\nb\e[1m\'!' $'\xff7' 'é' '=x')
    expect 1 cucheck run --guard "${words[@]}"
    # shellcheck disable=SC2317 # the offered command calls it
    compute-sanitizer() { printf '%s\0' "$@"; }
    eval "$(offered_command)" >given
    printf '%s\0' --tool memcheck --kernel-name kne=_Z6writerPc "${words[@]}" | cmp - given || fail "other words:"
}

test_the_offered_command_has_no_passwords() {
    program guarded
    expect 1 cucheck run --guard ./guarded write pinned 1000 free --hf-token one --API_KEY=two db://me:three@db --tokenizer gpt2
    [[ $(offered_command) == *' free --hf-token SECRET --API_KEY=SECRET SECRET --tokenizer gpt2' ]] || fail "other words:"
}

test_a_command_that_cannot_be_given_whole() {
    program guarded
    expect 1 cucheck run --guard ./guarded write pinned 1000 free "$(seq -s , 400)"
    [[ $(offered_command) == *'Pc ./guarded ARGUMENTS' ]] || fail "not cut at a word:"
    expect 1 cucheck run --guard ./guarded write pinned 1000 free -m cucheck._runner 7
    [[ $(offered_command) == *' free -m pytest TEST' ]] || fail "not for pytest:"
}

run_tests
