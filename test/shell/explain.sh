#!/usr/bin/env bash
# cucheck explain.
. test/support/tap.sh

# explains TEXT NAME...: exactly those statuses, from an argument and from stdin.
explains() {
    local text=$1 found
    shift
    for way in argument input; do
        if [ $way = argument ]; then expect 0 cucheck explain "$text"; else expect 0 cucheck explain <<<"$text"; fi
        found=$(sed -nE 's/^[A-Za-z ]+: (\w+) \(-?[0-9]+\).*/\1/p' output | xargs)
        [ "$found" = "$*" ] || fail "\"$text\" as $way:"
    done
}

test_explain_numbers_and_names() {
    explains 700 cudaErrorIllegalAddress CUDA_ERROR_ILLEGAL_ADDRESS
    explains 'cufft 0x8' CUFFT_INVALID_SIZE
    explains $' CUBLAS  status 13\r' CUBLAS_STATUS_EXECUTION_FAILED
    explains '8 cuFFT' CUFFT_INVALID_SIZE
    explains 'driver 0700' CUDA_ERROR_ILLEGAL_ADDRESS
    explains 'nvml 9' NVML_ERROR_DRIVER_NOT_LOADED
    explains NVML_ERROR_DRIVER_NOT_LOADED NVML_ERROR_DRIVER_NOT_LOADED
    explains pynvml.NVMLError_GpuIsLost NVML_ERROR_GPU_IS_LOST
    explains CUDAERRORASSERT cudaErrorAssert
    explains cudnn_status_arch_mismatch CUDNN_STATUS_NOT_SUPPORTED_ARCH_MISMATCH
    explains $'\xef\xbb\xbf"cudaSuccess",' cudaSuccess
}

test_explain_pasted_lines() {
    explains 'RuntimeError: CUDA error: an illegal memory access was encountered' cudaErrorIllegalAddress
    explains 'torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB' cudaErrorMemoryAllocation
    explains 'RuntimeError: cuda runtime error (59) : device-side assert triggered at THC.cpp:32' cudaErrorAssert
    explains 'CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate(handle)' CUBLAS_STATUS_ALLOC_FAILED
    explains 'Exception in thread "main" jcuda.CudaException: CUDA_ERROR_NOT_FOUND' CUDA_ERROR_NOT_FOUND
    explains 'CUDA error at a.cu:101 code=35(cudaErrorInsufficientDriver) "x == cudaSuccess"' cudaErrorInsufficientDriver
    explains 'checkCudaErrors() Driver API error = 0201 "" from file <a.cpp>, line 100.' CUDA_ERROR_INVALID_CONTEXT
    explains "Cuda driver error 2bc in file 'a.cu' in line 2." CUDA_ERROR_ILLEGAL_ADDRESS
    explains 'a.cu:3: cufftPlan1d failed with 5 on CUDA 12.4' CUFFT_INTERNAL_ERROR
    explains 'NCCL error in: x.cpp:1, unhandled system error, NCCL version 2.1' ncclSystemError
    explains $'CUDA error: misaligned\xc2\xa0address' cudaErrorMisalignedAddress
    explains $' 5%\rCUDA error: out of memory\rcuFFT error 5' cudaErrorMemoryAllocation CUFFT_INTERNAL_ERROR
    explains $'\e[31mcudaErrorAssert\e[0m at line 1' cudaErrorAssert
}

test_explain_a_log() {
    printf '2\r\nopen: Invalid argument\r\nCUDA error: misaligned address\r\nCUDA job: exit code 1\r\nCUDA error: misaligned address' >log
    expect 0 cucheck explain <log
    [ "$(grep -c hint: output)" = 1 ] || fail "not exactly one:"
    has cudaErrorMisalignedAddress
}

test_explain_agrees_with_the_runtimes_messages() {
    printf '#include <cuda_runtime_api.h>\n#include <stdio.h>\nint main(void) { for (int i = 1; i < 1000; i++)
        if (*cudaGetErrorName(i) == 99) printf("%%s %%s\\n", cudaGetErrorName(i), cudaGetErrorString(i)); }' >list.c
    build gcc list.c -lcudart
    local known=0
    while read -r name message; do
        cucheck explain "CUDA error: $message" >output 2>&1 || continue
        has "$name ("
        known=$((known + 1))
    done < <(./a.out)
    [ $known -ge 85 ] || fail "only $known messages were recognised"
}

test_explain_refuses_what_it_does_not_know() {
    expect 1 cucheck explain 'disk full at line 700'
    has 'found no CUDA status'
    expect 1 cucheck explain cufft 99
    has 'cuFFT has no status 99'
    expect 1 cucheck explain 99999999999999999999
    expect 1 cucheck explain </dev/null
}

entries() { sed -nE '/^( |$|cucheck:|In all:)/d; s/^[A-Za-z ]+: (\w+) \(-?[0-9]+\).*/\1/p; t; s/:.*//p' output | xargs; }

test_lines_of_logs_alone_and_among_others() {
    while IFS=$'\t' read -r line wanted words; do
        cucheck explain "$line" >output 2>&1 || true
        [ "$(entries)" = "${wanted#-}" ] || fail "\"$line\" alone:"
        [[ $(<output) == *"$words"* ]] || fail "\"$line\" without \"$words\":"
        printf 'step 1\r\n[rank3]: \e[31m%s\e[0m\r\n' "$line" | cucheck explain >output 2>&1 || true
        [ "$(entries)" = "${wanted#-}" ] || fail "\"$line\" in a log:"
    done < <(grep -v '^# ' "$ROOT/test/data/log_lines.tsv")
    explains 'Out of memory' cudaErrorMemoryAllocation
}

test_every_name_is_found_in_a_log() {
    sed -nE 's/^ *(ALIAS_ROW|ROW|BOTH|RUNTIME|DRIVER)\(-?[1-9][0-9]*, (\w+).*/step 1: \2/p
        s/^BOTH\([1-9][0-9]*, \w+, (\w+).*/step 1: \1/p' "$ROOT"/lib/status/*.{c,inc} >log
    [ "$(wc -l <log)" -gt 250 ]
    xargs -n 100 cucheck explain < <(cut -d' ' -f3 log) >output
    entries | xargs -n 1 | sort -u >wanted
    expect 0 cucheck explain log
    entries | xargs -n 1 | sort -u | diff wanted -
}

test_a_pytorch_log_has_one_entry_for_its_assert() {
    local start='a/Indexing.cu:13: select: block: [0,0,0], thread:' end="Assertion \`i < n\` failed."
    expect 0 cucheck explain <<END
$start [1,0,0] $end
$start [2,0,0] $end
$start [3,0$start [4,0,0] $end
$start [5,0,0] Assertion \`i <] $end
RuntimeError: CUDA error: device-side assert triggered
Compile with \`TORCH_USE_CUDA_DSA\` to enable device-side assertions.
END
    [ "$(entries)" = cudaErrorAssert ] || fail "not once:"
    has 'was false at Indexing.cu:13'
}

test_files() {
    printf 'step 1\n\nCUDA error: misaligned address' >train.log
    printf 'cuFFT error 5\nCUDA error: misaligned address\n' >'other log'
    expect 0 cucheck explain train.log 'other log' - <<<cudaErrorAssert
    [ "$(entries)" = 'cudaErrorMisalignedAddress CUFFT_INTERNAL_ERROR cudaErrorAssert' ] || fail "not each once:"
    has 'first: train.log:3'
    has 'first: other log:1'
    expect 0 cucheck explain <(cat train.log)
    has cudaErrorMisalignedAddress
    : >empty
    expect 1 cucheck explain empty
    has 'found no CUDA status'
    lacks 'no file'
}

test_a_status_wins_over_a_file_of_that_name() {
    echo 'cuFFT error 5' | tee 700 cufft cudaErrorAssert cudaErrorAssert.log train.py >/dev/null
    expect 0 cucheck explain 700
    has cudaErrorIllegalAddress
    expect 0 cucheck explain cufft 700 8
    [ "$(entries)" = CUFFT_INVALID_SIZE ] || fail "not the status:"
    expect 0 cucheck explain train.py line 3: CUDA error: misaligned address
    [ "$(entries)" = cudaErrorMisalignedAddress ] || fail "not the line:"
    explains cudaErrorAssert cudaErrorAssert
    explains cudaError_t.cudaErrorAssert cudaErrorAssert
    for name in ./700 cufft cudaErrorAssert.log; do
        expect 0 cucheck explain $name
        [ "$(entries)" = CUFFT_INTERNAL_ERROR ] || fail "$name was not read:"
    done
}

test_files_that_cannot_be_read() {
    echo cudaErrorAssert >train.log
    gzip -k train.log
    mkdir logs
    for pair in 'logs|it is a folder' 'gone.log|No such file' 'logs/cudaErrorNoDevice|No such file' \
        'train.log.gz|it is compressed' 'train.log/x|Not a directory'; do
        expect 1 cucheck explain "${pair%|*}"
        has "cannot read ${pair%|*}: ${pair#*|}"
        expect 1 cucheck explain "${pair%|*}" train.log
        [ "$(entries)" = cudaErrorAssert ] || fail "not the other file's finding:"
    done
    expect 1 cucheck explain train.log mistyped
    has 'cannot read mistyped'
    has cudaErrorAssert
    expect 1 cucheck explain mistyped
    has 'no file has that name'
    chmod 0 train.log
    [ ! -r train.log ] || return 0
    expect 1 cucheck explain train.log
    has 'Permission denied'
}

test_logs_as_people_save_them() {
    local line='CUDA error: misaligned address'
    printf 'step 1\r\n%s\r\n' "$line" | iconv -t UTF-16 >utf16
    printf 'step 1\n\0\0\0%s\0' "$line" >holes
    printf '\e[?25l 5%%\r\e[2K%s\r 6%%' "${line// /$'\t'}" >progress
    printf '{"log":"step 1\\n\\u001b[31m%s\\u001b[0m\\n"}' "${line// /\\u0020}" >json
    printf 'app: step 1#012%s' "$line" >syslog
    for file in utf16 holes progress json syslog; do
        expect 0 cucheck explain $file
        [ "$(entries)" = cudaErrorMisalignedAddress ] || fail "$file:"
    done
}

test_a_message_counts_anywhere_in_a_long_line() {
    local filler
    filler=$(printf 'ab %.0s' {1..6000})
    for length in {7150..7175} {8170..8195}; do
        echo "${filler:0:length} CUDA error 700 $filler cuFFT error 5" >log
        expect 0 cucheck explain log
        [ "$(entries)" = 'cudaErrorIllegalAddress CUFFT_INTERNAL_ERROR' ] || fail "after $length bytes:"
        lacks 'has no status'
    done
    expect 1 cucheck explain "CUDA error: odd $filler out of memory"
}

test_the_program_or_the_gpu() {
    for pair in '31:fix the program' '94:restart the program' '95:reset the GPU' '79:take the node out' \
        '151:restart the virtual machine' "167:NVIDIA's catalogue gives no" '45:nothing for this' '999:look it up'; do
        expect 0 cucheck explain xid "${pair%:*}"
        has "do:    ${pair#*:}"
    done
    local start='NVRM: Xid (PCI:0000:01:00):'
    expect 0 cucheck explain <<END
$start 31, pid=1, MMU Fault: ENGINE GRAPHICS faulted @ 0x7f00_10000000. Fault is of type FAULT_PDE
$start 31, pid=2, MMU Fault: ENGINE GRAPHICS faulted @ 0x7f00_20000000. Fault is of type FAULT_PDE
$start 154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)
END
    [ "$(entries)" = 'Xid 31 Xid 154' ] || fail "not each kind once:"
    has 'the page is 0x7f0010000000'
    has 'In all: take the node out'
    expect 0 cucheck explain "$start 154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"
    lacks reset
    expect 0 cucheck explain "$start 31, faulted @ 0x1827fe_000ebce8. Fault is of type UNRECOGNIZED_FAULT"
    lacks 'the page'
}

test_nvlink_errors_go_by_their_sub_code() {
    local start='NVRM: Xid (PCI:0000:01:00):' line wanted
    while IFS='|' read -r line wanted; do
        expect 0 cucheck explain "$start $line"
        has "do:    $wanted"
    done <<'END'
144, SAW_MVB Nonfatal XC0 i0 Link 00 (0x00000001 0x00000008 0x00000000)|nothing
144, SAW_MVB  Fatal   XC0 i0 Link 00 (0x00000001 0x00000002 0x00000000)|reset the GPU
145, pid=7, name=fatal, RLW_RXPIPE Nonfatal XC0 i0 Link 12 (0x00000006 0x00000008)|nothing
145, RLW_REMAP Nonfatal XC1 i0 Link 00 (0x00000004 0x00000004 0x00000000)|restart the program
145, RLW_REMAP Nonfatal XC0 i0 Link 00 (0x00000004 0x00000100 0x00000000)|nothing
145, RLW_SRC_TRACK Nonfatal XC1 i0 Link 12 (0x040988e2 0x00000008 0x00000000)|restart the program
145, RLW_SRC_TRACK Nonfatal XC0 i0 Link 12 (0x040988e2 0x00000002 0x00000000)|nothing
149, NETIR_BER_EVENT Nonfatal XC0 i0 Link 01 (0x00082226 0x00000001)|nothing
149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 00 (0x021405c6 0x00000000)|reset the GPU
149, NETIR_LINK_EVT  Fatal   XC0 i0 Link 00 (0x026001c6 0x00000000)|nothing
146, cut off here|look it up
END
    expect 0 cucheck explain <<END
$start 146, TLW_CTRL Nonfatal XC0 i0 Link 00 (0x00000009 0x00000001)
$start 146, TLW_CTRL Fatal XC0 i0 Link 00 (0x00000009 0x00000004)
END
    has 'In all: reset the GPU'
    for number in {144..172}; do
        expect 0 cucheck explain xid "$number"
        lacks 'does not know'
    done
}

test_every_parameter_that_cublas_was_seen_to_refuse() {
    local routine pairs pair
    while IFS=: read -r routine pairs; do
        for pair in $pairs; do
            echo " ** On entry to $routine  parameter number ${pair%=*} had an illegal value"
        done >log
        expect 0 cucheck explain <log
        for pair in $pairs; do
            grep -qE "cause: $routine refused (\w+/)?${pair#*=}[,/]" output || fail "$routine $pair:"
        done
        lacks '(null)'
    done < <(grep -v '^#' "$ROOT/test/data/blas_parameters.txt")
    expect 0 cucheck explain 'On entry to DGEMM parameter number 8'
    has 'lda, which must be positive, and at least m if transa is CUBLAS_OP_N, else k'
    for number in 0 -1 6 15 99999999999999999999; do
        expect 1 cucheck explain "On entry to SGEMM parameter number $number"
    done
}

run_tests
