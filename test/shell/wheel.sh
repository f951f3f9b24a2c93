#!/usr/bin/env bash
# The wheel, as pip's users meet it.
. test/support/tap.sh
. test/support/wheel.sh
unset MAKEFLAGS MAKELEVEL
export LD_LIBRARY_PATH=$BUILD/test/modern FAKE_DUMP=$ROOT/test/dumps/finished_warp.nvcudmp

# install PYTHON ARGUMENT...: into a new environment, which is then all of ours that PATH has.
install() {
    needs_wheel
    "$1" -m venv --without-pip "an env"
    expect 0 python3 -m pip --python "an env/bin/python" install --no-index "${@:2}"
    PATH="$PWD/an env/bin:/usr/bin:/bin"
    cp "$ROOT/test/python/fake_work.py" work.py
}

FAULT='import work; work.launch(True); work.wait()'
named() { [ "$(grep -ac '^[^ ]*: error: .* in kernel last_store' output)" = "$1" ] || fail "the kernel is not named $1 times:"; }

test_in_a_clean_environment() {
    install "$ROOT/build/pythons/3.10/bin/python3" "$WHEEL"
    expect 1 cucheck run python -c "$FAULT"
    named 1
    expect 0 cucheck run --trace python -c 'import work; work.launch(); work.free(work.ctypes.c_uint64(8))'
    has 'trace: '

    local prefix
    prefix=$(python -c 'import cucheck; print(cucheck.PREFIX)')
    expect 0 ldd "$prefix/bin/cucheck"
    [ "$(grep -cE 'lib(dw|elf|unwind|jansson).* => .*/cucheck.libs/' output)" = 6 ] || fail "not the wheel's libraries:"

    # shellcheck disable=SC2016 # for the inner shell
    local inherited=(sh -c 'grep SigIgn /proc/self/status; echo "${LC_CTYPE-none}"')
    expect 0 env -u LC_ALL -u LC_CTYPE LANG=C cucheck run "${inherited[@]}"
    env -u LC_ALL -u LC_CTYPE LANG=C "${inherited[@]}" | diff - output

    printf '#include <cucheck.h>\nint main(void) { CUCHECK_CUFFT(8); }\n' >main.c
    gcc main.c -I"$prefix/include" -L"$prefix/lib" -lcucheck -Wl,-rpath="$prefix/lib"
    expect 1 ./a.out
    has CUFFT_INVALID_SIZE
    printf 'project(user C)\nfind_package(cucheck REQUIRED)\nadd_executable(main main.c)\n' >CMakeLists.txt
    echo 'target_link_libraries(main cucheck::cucheck)' >>CMakeLists.txt
    expect 0 cmake -B made -DCMAKE_PREFIX_PATH="$prefix"
    expect 0 cmake --build made
    expect 1 made/main
    has CUFFT_INVALID_SIZE
}

test_from_a_git_url() {
    slow_portability_check
    [ -e "$ROOT/.git" ] || skip "not a git checkout"
    mkdir "a temporary folder"
    TMPDIR="$PWD/a temporary folder" CUDA_HOME=/none CFLAGS=-O0 \
        install python3 --find-links "$ROOT/build/wheelhouse" "git+file://$ROOT"
    rm -rf "a temporary folder"
    expect 1 cucheck run python -c "$FAULT"
    named 1
}

test_it_passes_auditwheel_and_has_the_licences() {
    use_wheel python/fake_work.py
    PYTHONPATH=$ROOT/build/packaging expect 0 python3 -m auditwheel show "$WHEEL"
    tr '\n' ' ' <output | grep -qE 'consistent with +the following platform tag: +"manylinux_2_(1.|2[0-8])_' || fail "auditwheel:"
    cat "a site"/*.dist-info/licenses/bundled/{elfutils,libunwind,jansson}/* >output
    has 'GNU LESSER GENERAL PUBLIC LICENSE'
    has 'GNU GENERAL PUBLIC LICENSE'
    has Hewlett-Packard
    has 'Petri Lehtinen'
}

test_on_glibc_2_28() {
    use_wheel python/fake_work.py
    local old=$ROOT/build/glibc/x86_64-conda-linux-gnu
    local run=("$old/sysroot/lib64/ld-linux-x86-64.so.2" --library-path "$old/sysroot/lib64:$ROOT/build/glibc/lib")
    expect 0 "${run[@]}" "$old/sysroot/lib64/libc.so.6"
    has 'version 2.28'
    expect 0 "${run[@]}" "$PWD/a site/cucheck/bin/cucheck" dump "$ROOT/test/dumps/inlined.nvcudmp"
    has 'fault_kernels.cu:8: error'
}

test_enable() {
    use_wheel python/fake_work.py
    mkdir dumps
    export TMPDIR=$PWD/dumps
    # `cat` ends only when the command that enable() started has.
    python3 -c "import cucheck; cucheck.enable(); cucheck.enable(); $FAULT" 2>&1 | timeout 20 cat >output
    named 1
    has 'CUDA error 700'
    [ -z "$(ls dumps)" ]
    expect 0 python3 -c "import cucheck, os, work; cucheck.enable(); os.system('python3 -c \"$FAULT\"')"
    named 1
    expect 1 cucheck run python3 -c "import cucheck; cucheck.enable('--guard'); $FAULT"
    named 1
    has 'watched already, so --guard is not applied'
    expect 0 python3 -c 'import cucheck, work; cucheck.enable("--guard"); work.free(work.overrun())'
    has CUCHECK_ERROR_OVERRUN
    lacks 'exiting with'
    expect 1 timeout 20 python3 -c 'import cucheck, os; cucheck.enable(); os.wait()'
    has ChildProcessError
}

test_enable_says_what_is_wrong() {
    use_wheel python/fake_work.py
    expect 1 python3 -c 'import cucheck, work; work.launch(); cucheck.enable()'
    has 'it is too late'
    expect 1 python3 -c 'import cucheck; cucheck.enable("--hang", "soon")'
    has 'ValueError: wrong options'
    has 'needs a number of seconds'
    expect 1 python3 -c 'import cucheck; cucheck.enable("--dump", "--no-dump")'
    has 'did not start'
}

run_tests
