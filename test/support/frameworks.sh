# shellcheck shell=bash
# Fakes of PyTorch and CuPy, for the cases in the Python file SCRIPT.
DRIVER=$BUILD/test/modern/libcuda.so.1
export FAKE_DUMP=$ROOT/test/dumps/one_too_far.nvcudmp FAKE_KIND=live PYTHONDONTWRITEBYTECODE=1
FAKES=$(mktemp -d)
trap 'rm -rf "$FAKES"' EXIT
export LD_LIBRARY_PATH=$FAKES:$BUILD/test/modern PYTHONPATH=$FAKES/site-packages

# make_pytorch FOLDER OPTION...
make_pytorch() {
    local compile=(g++ -std=c++17 -shared -fPIC "${CUDA_FLAGS[@]}" "${@:2}" -x c++ "$ROOT/test/support/pytorch_cache.cu" -x none)
    "${compile[@]}" -DPROFILER -Wl,-soname,libc10.so -o "$1/libc10.so"
    "${compile[@]}" "$1/libc10.so" "$DRIVER" -o "$1/libc10_cuda.so"
}
make_pytorch "$FAKES"
install -D -t "$PYTHONPATH" test/support/framework.py

# make_cupy PYTHON OPTION...
make_cupy() {
    local headers
    headers=$("$1" -c 'import sysconfig; print(sysconfig.get_path("include"))')
    [ -f "$headers/Python.h" ] || return 1
    mkdir -p cupy/cuda
    gcc -shared -fPIC "${CUDA_FLAGS[@]}" -I"$headers" "${@:2}" -x c "$ROOT/test/support/cupy_pool.inc" -x none "$DRIVER" \
        -o cupy/cuda/memory.so || fail "the fake CuPy does not compile"
    cp cupy/cuda/memory.so cupy/cuda/memory_hook.so
    PYTHONPATH+=:$PWD
}

# under_each_python FUNCTION: with the fake CuPy built for each. It leaves PYTHON set to the last.
under_each_python() {
    local each
    PYTHON=
    for each in python3 "$BUILD"/pythons/*/bin/python3; do
        command -v "$each" >/dev/null || continue
        make_cupy "$each" || continue
        PYTHON=$each
        "$1"
    done
    [ -n "$PYTHON" ] || skip "no Python.h"
}

# watched STATUS CASE OPTION...
watched() { expect "$1" cucheck run "${@:3}" "${PYTHON-python3}" "$SCRIPT" "$2"; }
line_of() { grep -n "line: $1\$" "$SCRIPT" | cut -d: -f1; }

# note_at LABEL TEXT LINE: a note holds that text, and its innermost frame in the script is at that mark.
note_at() {
    json "[f['line'] for n in r['notes'] if n['label'] == '$1' and '$2' in n.get('text', '')
        for f in n['backtrace'] if f.get('file') == '$SCRIPT'][0] == $(line_of "$3")"
}
