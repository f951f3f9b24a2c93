#!/usr/bin/env bash
# --fail and --leaks, with a fake driver.
# shellcheck disable=SC2086 # a way is a command's words
. test/support/tap.sh
. test/support/error_paths.sh
ulimit -c 0
build_error_paths

failing() { expect "$1" cucheck run --json --fail "$2" error_paths "$3"; }

# fails_at WHAT LINE CODE: the request ends the case `checked` at that mark, with that status.
fails_at() {
    failing 1 "$1" checked
    json "[(x['origin'], x['line'], x['code']) for x in reports] == [('injection', $(line_of "$2"), $3), ('call', $(line_of "$2"), $3)]"
    json "len(reports[1]['causes']) == 1 and 'was injected' in reports[1]['causes'][0] and not reports[1]['hints']"
}

test_a_call_fails_by_its_function_its_number_or_its_line() {
    fails_at cudaMalloc first 2
    for what in 'cudaMalloc#2' cudaMalloc:2 ' CUDAMALLOC # 2 ' cuMemAlloc_v2:2 allocation:2 2 "$(place_of second)" \
        "cudaMalloc@programs/$(place_of second)" "$SOURCE:$(line_of second)" 'any@checked#2'; do
        fails_at "$what" second 2
    done
}

test_each_kind_has_a_fitting_status_or_a_chosen_one() {
    fails_at cudaStreamCreateWithFlags stream 2
    fails_at event event 2
    fails_at cudaLaunchKernel launch 701
    fails_at cudaDeviceSynchronize wait 700
    fails_at 'launch = cudaerrornokernelimagefordevice' launch 209
    fails_at cudaMalloc=CUDA_ERROR_UNKNOWN first 999
    fails_at copy=304 symbol 304
}

test_functions_that_share_one_of_the_driver_are_told_apart() {
    fails_at cudaMemcpy copy 1
    fails_at cudaMemcpyToSymbol symbol 1
    json "r['call'] == 'cudaMemcpyToSymbol'"
}

test_the_real_call_is_not_made() {
    expect 0 cucheck run --fail cudaMalloc:2 error_paths statuses
    has '0 2 0 0 took 3'
    has 'note: CUDA driver: CUDA_ERROR_OUT_OF_MEMORY (2) injected into cuMemAlloc'
    expect 0 cucheck run --fail cudaMalloc:2+ error_paths statuses
    has '0 2 2 2 took 1'
    expect 0 cucheck run --fail cudaMemcpy:555 error_paths threads
    grep -qx '1 failed' output || fail "not one failure:"
}

test_the_variable_works_with_and_without_the_command() {
    for way in '' 'cucheck run' 'cucheck run --guard --hang 60' 'cucheck run --trace'; do
        CUCHECK_FAIL=$(place_of second) expect 1 $way error_paths checked
        has "$(place_of second): error: CUDA runtime: cudaErrorMemoryAllocation (2)"
        has 'this failure was injected'
        lacks 'nvidia-smi'
    done
    CUCHECK_FAIL=' ' expect 0 error_paths checked
}

test_a_fault_poisons_the_context() {
    failing 0 fault after_fault
    has '0 700 700 0 700 launched 0'
    json "[x['origin'] for x in reports] == ['injection', 'call'] and reports[1]['library'] == 'cuBLAS'"
    json "len(reports[1]['causes']) == 1 and 'a fault was injected' in reports[1]['causes'][0]"
    CUDA_LAUNCH_BLOCKING=1 failing 0 fault=cudaErrorMisalignedAddress after_fault
    has '716 716 716 0 716 launched 0'
    failing 1 "fault@$(place_of launch)" checked
    json "reports[1]['line'] == $(line_of wait) and reports[1]['notes'][0]['backtrace'][0]['line'] == $(line_of launch)"
}

test_a_launch_that_is_only_captured_does_not_fault() {
    failing 1 fault captured
    json "r['line'] == $(line_of graph_launch)"
}

test_a_library_fails_with_its_inner_call() {
    failing 1 cudaMalloc@cublasCreate with_cublas
    json "reports[1]['name'] == 'CUBLAS_STATUS_ALLOC_FAILED' and 'was injected' in reports[1]['causes'][0]"
}

test_a_real_failure_after_an_injected_one_is_not_called_injected() {
    failing 0 cudaMalloc then_really_fails
    json "'the call asked for' in reports[1]['causes'][0] and 'injected' not in str(reports[1])"
    failing 0 cudaMemcpy then_is_refused
    json "reports[1]['code'] == r['code'] and 'inject' not in str(reports[1]['causes'] + reports[1]['hints'])"
    IS_WRONG=1 failing 1 event with_cublas
    json "reports[1]['name'] == 'CUBLAS_STATUS_INVALID_VALUE' and 'inject' not in str(reports[1]['causes'])"
}

test_a_frameworks_cache_runs_out_of_memory() {
    local compile=(g++ -std=c++17 -shared -fPIC "${CUDA_FLAGS[@]}" -x c++ "$ROOT/test/support/pytorch_cache.cu" -x none)
    "${compile[@]}" -DPROFILER -Wl,-soname,libc10.so -o libc10.so
    "${compile[@]}" libc10.so "$BUILD/test/modern/libcuda.so.1" -o libc10_cuda.so
    cat >script.py <<'END'
import ctypes, sys
cache = ctypes.CDLL("libc10_cuda.so")
cache.allocate_tensor.restype = ctypes.c_uint64
def tensor(size):
    return cache.allocate_tensor(ctypes.c_size_t(size)) != 0
made = [tensor(4 << 20)]
made += [tensor(int(size)) for size in sys.argv[1:]]
print(made, flush=True)
sys.exit(0 if made[-1] else 1)
END
    LD_LIBRARY_PATH+=:$PWD
    expect 1 cucheck run --json --fail script.py:7 python3 script.py 8000000
    json "len(reports) == 2 and len(reports[1]['causes']) == 1 and 'was injected' in reports[1]['causes'][0]"
    expect 0 cucheck run --leaks --fail cudaMalloc:2 python3 script.py 8000000 8000000
    has '[True, False, True]'
    expect 1 cucheck run --json --fail cudaMalloc:2 python3 script.py 8000000 $((1 << 50))
    json "'PyTorch could not allocate' in reports[1]['causes'][0] and 'inject' not in str(reports[1]['causes'])"
}

test_a_malformed_request_is_an_error() {
    while IFS='|' read -r what problem; do
        expect 125 cucheck run --fail "$what" touch ran
        has "$problem"
    done <<'END'
|names no call
=2|names no call
cudaMaloc|"cudaMaloc" is no function that can be made to fail
cublasCreate|any@cublasCreate
cudaMalloc:0|the first call is 1
cudaMalloc#-1|the first call is 1
cudaMalloc#99999999999999999999|no number of a call
cudaMalloc:1#2|twice
cudaMalloc@|a place is FILE:LINE
solver.cu|a file needs a line
solver.cu:x|no number of a line
solver.cu:4:2|after a #
cudaMalloc=nonsense|no status of the CUDA runtime or driver
cudaMalloc=CUBLAS_STATUS_ALLOC_FAILED|no status of the CUDA runtime or driver
cudaMalloc=cudaSuccess|is no failure
launch=cudaErrorInvalidConfiguration|has no status cudaErrorInvalidConfiguration
fault=2|no status of a fault
END
    expect 125 cucheck run --fail 1 --fail 2 touch ran
    [ ! -e ran ]
    CUCHECK_FAIL=$'cuda\033[2J' expect 125 error_paths checked
    has 'CUCHECK_FAIL="cuda\x1b[2J" is wrong'
}

test_a_request_that_never_matches_is_an_error() {
    for way in '' 'cucheck run'; do
        CUCHECK_FAIL=cudaMalloc:3 expect 125 $way error_paths checked
        has 'it asks for call 3, and only 2 matched'
        [ "$(wc -l <output)" = 1 ] || fail "not one line:"
        CUCHECK_FAIL=paths.c:$(line_of first) expect 125 $way error_paths checked
        has 'built with -g'
        CUCHECK_FAIL=cudaMalloc expect 125 $way error_paths calls_nothing
    done
    CUCHECK_FAIL=cudaMalloc expect 125 env -u FAKE_DUMP error_paths checked
    has 'CUDA started before'
    expect 1 cucheck run --fail cudaMalloc sh -c 'error_paths calls_nothing; error_paths checked'
    lacks 'made no call fail'
}

test_leaks_are_grouped_by_stack_and_fail_the_run() {
    for way in 'cucheck run --leaks' 'env CUCHECK_LEAKS=Yes'; do
        for case in always_leaks exits_well; do
            CUCHECK_FORMAT=json expect 1 $way error_paths $case
            json "[(x['name'], x['origin'], x['line']) for x in reports] == [('CUCHECK_ERROR_LEAK', 'leak', line) for line in ($(line_of thrice), $(line_of lost_event))]"
            json "[x['causes'] for x in reports] == [['3 device buffers of 3 MiB in all were never freed'], ['1 event was never freed']]"
        done
    done
    expect 0 cucheck run error_paths always_leaks
    [ ! -s output ]
}

test_streams_and_graphs_leak_too() {
    FORGETS=1 expect 1 cucheck run --leaks error_paths captured
    has '1 stream was never freed'
    has "$(place_of graph): error"
    has '1 executable graph was never freed'
}

test_what_is_freed_or_is_a_librarys_is_no_leak() {
    for way in 'cucheck run --leaks' 'env CUCHECK_LEAKS=1'; do
        for case in checked captured frees_late resets forks with_cublas; do
            expect 0 $way error_paths $case
            [ ! -s output ] || fail "$case is not quiet:"
        done
    done
    expect 0 cucheck run --leaks --guard error_paths leaks_on_error
}

test_neither_a_failed_free_nor_the_runtimes_exit_hides_a_leak() {
    for case in frees_wrongly is_reset_at_exit; do
        expect 1 cucheck run --leaks error_paths $case
        has '1 device buffer of 64 bytes was never freed'
    done
}

test_a_process_that_gives_up_or_faults_has_no_leaks() {
    expect 3 cucheck run --leaks error_paths gives_up
    has '4 objects were not freed, which is not counted as a leak'
    lacks CUCHECK_ERROR_LEAK
    expect 1 cucheck run --leaks --fail fault error_paths checked
    lacks 'freed'
}

test_an_injected_failure_shows_a_leak() {
    expect 1 cucheck run --leaks --fail cudaMalloc:2 error_paths leaks_on_error
    has '1 device buffer of 1 MiB was never freed'
    has "leaks_on_error ($SOURCE:$(line_of kept))"
}

run_tests
