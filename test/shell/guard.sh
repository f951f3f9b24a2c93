#!/usr/bin/env bash
# What --guard must leave as it is, with a fake driver.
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
    for mode in --guard --guard=exact; do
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

run_tests
