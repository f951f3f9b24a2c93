#!/usr/bin/env bash
# --strict's checks `order` and `unwritten`: nvcc's own kernels, on the fake driver.
. test/support/tap.sh
SOURCE=$ROOT/test/programs/accesses.c
DRIVER=$BUILD/test/modern/libcuda.so.1
FAKES=$(mktemp -d)
trap 'rm -rf "$FAKES"' EXIT
export LD_LIBRARY_PATH=$FAKES:$BUILD/test/modern IMAGES=$BUILD/test/images
PATH=$FAKES:$PATH
ulimit -c 0
[ "$(uname -m)" = x86_64 ] || NO_GPU=1 # which skips them all

compile_cache() { g++ -std=c++17 -shared -fPIC "${CUDA_FLAGS[@]}" -x c++ "$ROOT/test/support/pytorch_cache.cu" -x none "$@"; }
compile_cache -DPROFILER -Wl,-soname,libc10.so -o "$FAKES/libc10.so"
compile_cache "$FAKES/libc10.so" "$DRIVER" -o "$FAKES/libc10_cuda.so"
gcc -std=c11 -D_GNU_SOURCE -g -c -I"$ROOT/test" "${CUDA_FLAGS[@]}" "$SOURCE" -o "$FAKES/accesses.o"
gcc -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" -shared -fPIC "$ROOT/test/support/nccl.c" "$DRIVER" \
    -Wl,-soname,libnccl.so.2 -o "$FAKES/libnccl.so.2"
PARTS=("$FAKES/accesses.o" "$FAKES/libnccl.so.2" "$FAKES/libc10_cuda.so" "$DRIVER" -pthread)
gcc "${PARTS[@]}" -o "$FAKES/accesses"

# Variants that put a call between the work on one stream and that on the other.
ORDERED=(event third_stream stream_wait context_wait event_wait event_query stream_query callback pageable_download free)
UNORDERED=(wrong_way wrong_event wrong_stream late_query late_callback)

line_of() { grep -n "line: $1 \*/\$" "$SOURCE" | cut -d: -f1; }
at() { echo "accesses.c:$(line_of "$1")"; }

# checked STATUS CASE [VARIANT]
checked() { expect "$1" timeout 20 cucheck run --strict="${CHECKS-order,unwritten}" accesses "${@:2}"; }

# only_report NAME: there is one report, and it has that status.
only_report() {
    [ "$(grep -c ': error: ' output)" = 1 ] || fail "not exactly one report:"
    has "error: libcucheck: CUCHECK_ERROR_$1"
}

# races CASE [VARIANT]: the program still runs to its end.
races() {
    checked 1 "$@"
    only_report UNORDERED
    has finished
}

# passes CASE VARIANT...: with nothing left unchecked.
passes() {
    local variant
    for variant in "${@:2}"; do
        checked 0 "$1" "$variant"
        [ "$(cat output)" = finished ] || fail "$1 $variant is not quiet:"
    done
}

# leaves_out TEXT CASE [VARIANT]
leaves_out() {
    checked 0 "${@:2}"
    has "cucheck: --strict could not check $1"
    lacks ': error: '
}

leads_with() { head -n 1 output | grep -qF "$(at "$1"): error: " || fail "the report is not at $(at "$1"):"; }

# note LABEL TEXT MARK: a note starts with that text, and its stack at that mark.
note() {
    grep -A 1 -E "^  $1: +$2" output | grep -qF "$(at "$3"))" || fail "no note \"$1: $2\" at $(at "$3"):"
}

test_a_race_names_both_lines_the_buffer_and_the_wait() {
    races two_kernels
    leads_with consumer
    has 'this kernel reads byte 0 of a device buffer of 4096 bytes, which an earlier kernel writes'
    note read 'add_one<<<8, 128>>>' consumer
    note written 'number<<<8, 128>>>' producer
    note allocated prepare data
    has "record an event after the kernel at $(at producer), and make this stream wait for it"
    lacks 'non-blocking stream'
    races repeated
}

test_each_way_to_order_two_streams() { passes two_kernels "${ORDERED[@]}"; }

test_waits_that_order_nothing() {
    local variant
    for variant in "${UNORDERED[@]}"; do
        races two_kernels "$variant"
    done
}

test_each_form_of_image() {
    local IMAGE LOADER
    export IMAGE LOADER
    for IMAGE in sm_90.cubin plain.fatbin zstd.fatbin lz4.fatbin older.fatbin; do
        for LOADER in runtime module file; do
            races sharing one_too_many
            has 'byte 2048 of'
        done
        passes sharing halves
    done
}

test_ptx_is_compiled() {
    IMAGE=kernels.ptx LOADER=module COMPILED=sm_90.cubin races two_kernels
    IMAGE=kernels.ptx LOADER=file leaves_out '2 kernels whose code could not be read; 1 pair of unordered work' two_kernels
}

test_a_wrapped_image_may_be_freed_once_loaded() { LOADER=library races two_kernels; }

test_kernels_may_share_a_buffer() { passes sharing halves pointers interleaved reads atomics; }

test_copies_and_memsets() {
    races copy_and_kernel
    leads_with after_upload
    has 'reads byte 2048 of'
    has 'in thread (0,0,0) of block (4,0,0)'
    note written 'upload of 2048 bytes' upload
    passes copy_and_kernel event rest
    races memset_and_copy
    has 'this copy reads byte 400 of'
    note read 'copy of 401 bytes' copy
    note written 'memset of 40 bytes' memset
    passes memset_and_copy event rest
    races two_memsets
    passes two_memsets zeros
}

test_a_memset_whose_low_byte_is_zero() { races two_memsets floats; }

test_rows() {
    races rows
    has 'writes byte 256 of'
    passes rows columns
}

test_the_default_streams() {
    races legacy_stream
    has 'on the default stream'
    has 'a non-blocking stream and the default stream do not wait for each other'
    passes legacy_stream blocking per_thread
    races blocking_streams
    passes blocking_streams legacy_between
    races two_threads
    has "on its thread's default stream"
    passes two_threads stream_wait same_thread
}

test_a_blocking_copy_from_another_contexts_buffer() { passes other_context ''; }

test_flags_between_streams() {
    races wait_value
    passes wait_value producer_first
    leaves_out '1 pair of work that a flag or a host function may order' wait_value consumer_first
    passes waiting_kernel '' collective
}

test_a_producer_that_sets_the_flag_before_its_launch_returns() { checked 0 quick_producer; }

test_a_kernel_that_cannot_be_read_may_wait_for_a_flag() { checked 0 waiting_kernel unreadable; }

test_flags_for_the_host() {
    passes pinned_flag ''
    passes downloaded_flag ''
    passes polling flag last_word again other_wait
}

test_a_flag_that_no_argument_leads_to() { checked 0 pinned_flag indirect; }

test_a_flag_that_is_downloaded_in_many_rounds() { checked 0 downloaded_flag often; }

test_stream_ordered_buffers() {
    races early_free
    has 'this free releases byte 0 of a stream-ordered buffer'
    note freed 'free of 4096 bytes' free
    note written number before_free
    passes early_free event
    races early_use
    has 'which an earlier allocation provides'
    passes early_use event
}

test_a_graphs_branches() {
    races graph_branches
    leads_with second_branch
    has 'no edge of their graph orders the two'
    has "add an edge between this node and the kernel at $(at first_branch)"
    note launched graph_branches graph_launch
    passes graph_branches edge apart
}

test_a_copy_to_a_graphs_memory_is_no_download() { passes copy_to_graph_memory ''; }

test_more_streams_than_lanes() {
    races many_streams
    has 'byte 796 of'
    passes many_streams joined
}

test_the_host_reads_a_download() {
    races host_reads
    leads_with host_read
    has 'the host reads byte 12 of a pinned host buffer'
    note written 'download of 2048 bytes' download
    has "first wait for the download at $(at download), with cudaStreamSynchronize"
    races host_reads event
    passes host_reads rest stream_wait context_wait event_query callback pageable_download
}

test_an_early_read_that_ends_the_process() {
    checked 134 host_reads asserts
    only_report UNORDERED
    leads_with host_read
    checked 137 host_reads killed
    only_report UNORDERED
    leads_with host_read
}

test_a_loop_that_reads_each_rounds_result_is_not_polling() {
    races convergence
    leads_with converged
    passes convergence stream_wait
}

test_the_host_changes_an_upload() {
    races host_writes
    leads_with host_write
    has 'the host writes byte 20 of'
    note read 'upload of 2048 bytes' source_upload
    passes host_writes rest only_reads pageable event_wait
}

test_the_host_reads_managed_memory() {
    races managed_memory
    has 'the host reads byte 0 of a managed buffer'
    passes managed_memory stream_wait
}

test_a_missing_record_stream() {
    races freed_tensor
    leads_with next_tensor
    has 'which was then freed, and whose memory was reused'
    note reused 'from the array' first_tensor
    note freed '' tensor_freed
    has "if the kernel at $(at side_stream) is not on the stream that allocated the freed tensor, call record_stream"
    passes freed_tensor kept event event_query
}

test_fresh_memory_is_nan() {
    local kind
    for kind in device pool managed; do
        checked 0 pattern $kind
        has 'last: nan'
    done
    CHECKS=order checked 0 pattern
    has 'last: 0.0'
}

test_a_short_upload_is_reported_only_if_the_process_fails() {
    checked 3 short_upload
    only_report UNWRITTEN
    leads_with raw_download
    has 'brings the host 3072 bytes that nothing had written, from byte 1024 of'
    note allocated allocate_fresh fresh
    has "check the size of the upload at $(at short_upload), which counts bytes and not elements"
    has 'this may be why the process failed'
    checked 134 short_upload aborts
    only_report UNWRITTEN
    leads_with raw_download
    checked 132 short_upload crashes
    only_report UNWRITTEN
    leaves_out '1 use of unwritten bytes that may be only spare room' short_upload passes
    checked 3 short_upload whole
    [ ! -s output ] || fail "a whole upload is not quiet:"
}

test_a_few_small_gaps_are_no_padding() {
    checked 3 small_gaps
    has 'brings the host 8 bytes that nothing had written, from byte 0 of'
    checked 3 small_gaps padding
    [ ! -s output ] || fail "padding is not quiet:"
}

test_a_wild_index() {
    checked 1 wild_index
    only_report UNWRITTEN
    leads_with gather
    has 'the value becomes part of an address'
    has 'fill it first, with cudaMemset or an upload'
    passes wild_index whole
}

test_spare_room_as_an_index_that_stays_in_its_table() { checked 0 wild_index spare_room; }

test_a_result_of_unwritten_memory() {
    checked 1 missing_memset
    only_report UNWRITTEN
    leads_with reader
    note result 'download of 4096 bytes' result
    lacks 'this may be why'
    leaves_out '1 use of unwritten bytes' missing_memset half
    passes missing_memset whole
}

test_an_unwritten_read_in_a_graph() {
    checked 1 accumulating_graph
    only_report UNWRITTEN
    leads_with reading_node
    passes accumulating_graph written
}

test_an_unwritten_value_that_only_decides_a_branch() {
    checked 3 deciding_branch failing
    only_report UNWRITTEN
    leads_with decider
    has 'it is still unwritten when it is downloaded'
    lacks 'a result'
    leaves_out '1 use of unwritten bytes' deciding_branch
    checked 3 deciding_branch unseen
    only_report UNWRITTEN
    has 'this may be why'
    lacks 'downloaded'
}

test_an_operation_of_nccl() {
    races reduction
    note written 'NCCL operation of 2048 bytes' reduction
    passes reduction event apart
}

test_a_device_variable() {
    races variable
    note written set_table set_table
    passes variable event apart
}

test_a_result_that_only_resembles_the_pattern() { checked 0 empty_slots; }

test_a_grid_that_was_rounded_down() {
    checked 1 rounded_grid
    only_report UNWRITTEN
    has '416 bytes that nothing had written, from byte 3584 of'
    has "launch the kernel at $(at rounded_grid) with enough blocks, rounding the division up"
    leaves_out '1 use of unwritten bytes' rounded_grid spare_room
}

test_what_may_be_spare_room_is_a_bug_once_the_host_reads_it() {
    local name variant
    for name in half_grid half_memset; do
        for variant in '' pinned; do
            checked 1 $name "$variant"
            only_report UNWRITTEN
            note used 'by the host' host_use
            lacks 'this may be why'
            lacks rounding
        done
        for variant in half_used copied finished_by_host freed; do
            leaves_out '1 use of unwritten bytes' $name $variant
        done
    done
    CHECKS=unwritten checked 1 half_memset
    leads_with long_reader
    has 'the host reads a result that depends on it'
}

test_a_sum_of_many_integers() {
    local variant
    for variant in no_start half remainder; do
        checked 1 long_sum $variant
        only_report UNWRITTEN
        leads_with long_sum
    done
    passes long_sum whole
}

test_a_hole_that_no_sampled_thread_reads() {
    checked 1 one_hole
    only_report UNWRITTEN
    has 'reads byte 49380 of'
    note used 'by the host' host_use
}

test_a_warm_up_whose_download_goes_unread() {
    leaves_out '1 use of unwritten bytes' warm_up
    checked 1 warm_up saved
    only_report UNWRITTEN
    checked 1 warm_up last
    only_report UNWRITTEN
}

test_a_total_that_its_kernel_clears() { passes cleared_total ''; }

test_a_result_in_managed_memory() {
    checked 1 managed_result
    only_report UNWRITTEN
    note used 'by the host' managed_use
    leaves_out '1 use of unwritten bytes' managed_result unused
    leaves_out '1 use of unwritten bytes' managed_result written_anew
}

test_a_bug_in_a_late_round() {
    races late_read
    passes late_read stream_wait
    checked 1 late_memset
    only_report UNWRITTEN
    passes late_memset whole
}

test_each_check_has_its_own_name() {
    CHECKS=order races two_kernels
    CHECKS=order passes wild_index ''
    CHECKS=unwritten passes two_kernels ''
    CHECKS=unwritten checked 1 wild_index
}

test_beside_the_guard() {
    local name
    for name in two_kernels early_free freed_tensor; do
        CHECKS=on races $name
        CHECKS=on checked 0 $name event
    done
    CHECKS=on checked 1 wild_index
    only_report UNWRITTEN
}

test_json() {
    expect 1 cucheck run --strict --json accesses two_kernels
    json "(r['origin'], r['name'], r['kernel'], r['line']) == ('access', 'CUCHECK_ERROR_UNORDERED', 'add_one', $(line_of consumer))"
    json "[(n['label'], n['backtrace'][0]['line']) for n in r['notes']] ==
        [('read', $(line_of consumer)), ('written', $(line_of producer)), ('allocated', $(line_of data))]"
    expect 1 cucheck run --strict --json accesses wild_index
    json "(r['origin'], r['name'], r['kernel']) == ('access', 'CUCHECK_ERROR_UNWRITTEN', 'gather')"
}

test_a_finding_can_be_expected() {
    local strict=(cucheck run '--strict=order,unwritten')
    expect 0 "${strict[@]}" --expect CUCHECK_ERROR_UNORDERED accesses two_kernels
    expect 0 "${strict[@]}" --expect "$(at gather)" accesses wild_index
    expect 1 "${strict[@]}" --expect CUCHECK_ERROR_UNWRITTEN accesses two_kernels
    expect 1 "${strict[@]}" --expect CUCHECK_ERROR_UNORDERED accesses two_kernels event
    has 'none came'
}

link_library() {
    build gcc -Wl,--no-as-needed "${PARTS[@]}" -o linked
    export FAKE_DUMP=$ROOT/test/dumps/one_too_far.nvcudmp # so that the driver does not seem to have started
    export CUCHECK_STRICT=order,unwritten
}

test_the_variable_in_a_linked_program() {
    link_library
    CUCHECK_STRICT=off expect 0 ./linked two_kernels
    expect 1 ./linked two_kernels
    only_report UNORDERED
    note written number producer
    expect 3 ./linked short_upload
    only_report UNWRITTEN
    expect 134 ./linked short_upload aborts
    only_report UNWRITTEN
    expect 0 ./linked two_kernels event
    first_line_is finished
}

test_the_hosts_line_in_a_linked_program() {
    link_library
    expect 1 ./linked host_reads
    only_report UNORDERED
    leads_with host_read
    expect 134 ./linked host_reads asserts
    only_report UNORDERED
}

test_the_closing_lines() {
    checked 0 shared_memory
    has 'for races there, run: compute-sanitizer --tool racecheck --kernel-name kne=number accesses shared_memory'
    races two_kernels
    has 'exiting with 1: the program exited with 0'
    lacks 'could not check'
}

test_memory_does_not_grow() {
    checked 0 long_run
    checked 0 long_run waits
    checked 0 thread_per_task
}

run_tests
