#!/usr/bin/env bash
# Failures that need a process or an environment of their own.
. test/support/tap.sh
PATH=$BUILD/test/gpu:$PATH

test_poisoned_context_behind_every_status() {
    CUCHECK_FORMAT=json expect 0 mistakes poisoned
    json "[x['name'] for x in reports] == ['CUBLAS_STATUS_NOT_INITIALIZED', 'CUFFT_INTERNAL_ERROR',
        'cudaErrorIllegalAddress', 'cudaErrorDevicesUnavailable']"
    json "all(x['context_fault'] == 700 and 'poisoned' in x['causes'][1]
        and 'cucheck run' in x['hints'][0] and 'restart' in x['hints'][1] for x in reports)"
    json "['only where the fault surfaced' in x['causes'][0] for x in reports] == [False, False, True, True]"
    json "reports[1]['notes'][0]['backtrace'][0]['line'] == r['line']"
    json "'earlier' not in r and all('mistakes.cu:%d' % r['line'] in x['earlier'] for x in reports[1:])"
}

test_library_call_that_faults_is_not_cleared() {
    expect 1 mistakes library_faults
    has 'from this call or an earlier one, faulted with cudaErrorIllegalAddress'
    lacks 'only where'
}

test_sync_blames_the_launch_and_spares_captures() {
    CUCHECK_SYNC=1 expect 1 mistakes synchronous
    has 'cudaErrorIllegalAddress (700) from store<<<1, 1>>>(nowhere)'
    has 'came to light during this launch'
}

test_visible_devices() {
    CUDA_VISIBLE_DEVICES='' expect 1 mistakes launch
    has 'cause:   CUDA_VISIBLE_DEVICES="" hides every GPU'
    lacks 'earlier call'
    CUDA_VISIBLE_DEVICES=gpu0 expect 1 mistakes library
    has 'cause:   CUDA_VISIBLE_DEVICES="gpu0" starts with neither'
    CUDA_VISIBLE_DEVICES=63 expect 1 mistakes allocate
    has 'cause:   CUDA_VISIBLE_DEVICES="63" starts with GPU 63'
    CUDA_VISIBLE_DEVICES=0,0 expect 1 mistakes allocate
    has 'names a GPU twice'
}

test_stub_on_the_library_path() {
    LD_LIBRARY_PATH=$BUILD/test/stub:${LD_LIBRARY_PATH-} expect 1 mistakes allocate
    has "cause:   the libcuda that was loaded is the toolkit's stub"
}

test_built_for_another_gpu() {
    ! cucheck doctor | grep -q sm_75 || skip "this GPU is the one that it was built for"
    expect 1 wrong_arch launch
    has 'there is no code for this GPU, which is sm_'
    has 'this file was compiled for sm_75'
}

test_forked_child() {
    expect 0 mistakes forked
    [ "$(grep -c 'cause:   this process was forked after' output)" = 2 ] || fail "not both children:"
}

test_memory_taken_by_another_process() {
    CUCHECK_FORMAT=json expect 0 mistakes crowded
    json "r['code'] == 2 and r['free_bytes'] < 2**30 < r['total_bytes'] and 'free of' in r['causes'][0]"
}

test_after_main() {
    expect 0 mistakes after_main
    first_line_is 'cleanup was silent'
    has 'cudaErrorCudartUnloading (4)'
}

test_address_sanitizer() {
    ASAN_OPTIONS=protect_shadow_gap=0:detect_leaks=0 expect 0 first_call_asan
    ! ASAN_OPTIONS=detect_leaks=0 first_call_asan >output 2>&1 || skip "this driver starts in spite of the gap"
    has 'protect_shadow_gap=0'
}

test_trace_explains_a_silent_exit() {
    expect 1 cucheck run --trace --json mistakes silent
    json "any('libcublas' in x.get('caller', '') and 'handled the failure' in x['hints'][0]
        and 'larger than' in x['causes'][0] for x in reports)"
    json "any(x['call'] == 'cuLaunchKernel' and x.get('caller', '').endswith('mistakes') and '2048' in x['causes'][0]
        and any(f['function'] == 'silent()' for f in x['backtrace']) for x in reports)"
    json "reports[-1]['origin'] == 'repeat' and reports[-1]['count'] == 25"
}

test_drop_in_headers() {
    expect 1 mistakes drop_in
    has 'with compute capability'
    has 'gpuDeviceInit() CUDA Device [0]'
    has 'capable: 1 0'
    has ') : getLastCudaError() CUDA error : too wide : (1) invalid argument.'
    has '(2048,1,1)'
}

test_timer_as_first_call() {
    for kind in static shared per_thread driver; do
        expect 0 "first_call_$kind"
    done
}

test_fault_finders_leave_every_kind_of_program_working() {
    for kind in static shared driver; do
        CUCHECK_BLAME=1 expect 0 "first_call_$kind"
        expect 0 cucheck run "first_call_$kind"
    done
    CUCHECK_BLAME=1 expect 0 "$BUILD/examples/gpuTimer"
}

test_named_timer_is_an_nvtx_range() {
    NVTX_INJECTION64_PATH=$BUILD/test/gpu/nvtx_listener.so expect 0 first_call_static
    has 'range "first call" starts'
    has 'range 7 ends'
}

test_doctor_on_a_healthy_machine() {
    expect 0 cucheck doctor
    has 'the program that nvcc built ran too'
    expect 0 env PATH=/nonexistent "$BUILD/bin/cucheck" doctor
    has 'a test kernel ran on device 0'
    CUDA_VISIBLE_DEVICES=none expect 1 cucheck doctor --json
    json "'CUDA_VISIBLE_DEVICES' in r['findings'][0]['text']"
}

test_examples() {
    expect 0 "$ROOT/scripts/run-examples" "$BUILD"
    [ "$(grep -c 'verified$' output)" = 3 ] || fail "not all three:"
    has '[5] '
}

test_examples_under_compute_sanitizer() {
    command -v compute-sanitizer || skip "no compute-sanitizer"
    for example in matrixMul simpleCUFFT gpuTimer; do
        expect 0 compute-sanitizer --leak-check full --error-exitcode 9 "$BUILD/examples/$example"
    done
}

run_tests
