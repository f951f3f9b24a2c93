#!/usr/bin/env bash
# The package, as users and distributions meet it.
. test/support/tap.sh
unset MAKEFLAGS MAKELEVEL
export LD_LIBRARY_PATH=$BUILD/test/stub

install_at() { expect 0 make -C "$ROOT" BUILD="$BUILD" CUDA_HOME="$CUDA_HOME" "$@"; }

write_programs() {
    printf '#include <cucheck.h>\nint main(void) { CUCHECK_CUFFT(8); }\n' >plain.c
    printf '#include <helper_cuda.h>\nint main() { checkCudaErrors(cudaFree(0)); }\n' >old.cu
    cp old.cu old.c
}

test_install_move_and_uninstall() {
    install_at install DESTDIR="$PWD/a stage" PREFIX=/opt/x
    cp -a "a stage/opt/x" moved
    install_at uninstall DESTDIR="$PWD/a stage" PREFIX=/opt/x
    [ -z "$(find "a stage" ! -type d)" ]

    write_programs
    export PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig
    # shellcheck disable=SC2046
    {
        gcc plain.c -o shared $(pkg-config --cflags --libs cucheck) -Wl,-rpath="$PWD/moved/lib"
        nvcc old.cu -o old $(pkg-config --cflags --libs cucheck-compat) -Xlinker -rpath="$PWD/moved/lib"
        nvcc old.cu -o old_static $(pkg-config --cflags cucheck-compat) $(pkg-config --libs cucheck-static)
    }
    expect 1 ./shared
    has CUFFT_INVALID_SIZE
    expect 1 ./old
    has 'CUDA error at old.cu:2'
    expect 0 moved/bin/cucheck run true
    [ ! -s output ]

    rm moved/lib/libcucheck.so*
    # shellcheck disable=SC2046
    gcc plain.c -o static $(pkg-config --cflags --libs --static cucheck)
    expect 1 ./static
    expect 1 ./old_static
    has "the toolkit's stub"
}

test_cmake_package() {
    install_at install PREFIX="$PWD/first"
    mv first moved
    write_programs
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.16)
project(user C)
find_package(cucheck \${WANTED} REQUIRED)
add_executable(plain plain.c)
target_link_libraries(plain cucheck::cucheck)
add_executable(old old.c)
target_include_directories(old SYSTEM PRIVATE $CUDA_HOME/include)
target_link_directories(old PRIVATE $CUDA_HOME/lib64)
target_link_libraries(old cucheck::compat cudart)
enable_testing()
add_test(NAME watched COMMAND cucheck::command run printenv LD_PRELOAD)
END
    for static in OFF ON; do
        expect 0 cmake -B $static -DCMAKE_PREFIX_PATH="$PWD/moved" -DWANTED=1.0 -Dcucheck_USE_STATIC_LIBS=$static
        expect 0 cmake --build $static
        expect 1 $static/plain
        expect 1 $static/old
        has 'CUDA error at'
    done
    expect 0 env -C OFF ctest --verbose
    has "Test command: $PWD/moved/bin/cucheck"
    has /preload.so
    readelf -d OFF/plain | grep -q libcucheck
    expect 0 readelf -d ON/plain
    lacks libcucheck
    expect 1 cmake -B future -DCMAKE_PREFIX_PATH="$PWD/moved" -DWANTED=99
}

# Without a GPU, the example ends with the report of its first call.
install_and_run_an_example() {
    expect 0 make -C "$1" -j2 install PREFIX="$PWD/prefix" CFLAGS=-O0
    cp -r "$1/examples" outside
    rm -rf "$1"
    PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig expect 0 make -C outside gpuTimer
    expect 1 outside/gpuTimer
    has 'gpuTimer.c:'
    has "the toolkit's stub"
}

test_from_the_tarball() {
    slow_portability_check
    [ -e "$ROOT/.git" ] || skip "not a git checkout"
    install_at dist BUILD="$PWD"
    tar xzf libcucheck-*.tar.gz
    install_and_run_an_example libcucheck-*/
}

test_make_names_what_is_missing() {
    expect 2 make -C "$ROOT" BUILD="$PWD" CPPFLAGS=-nostdinc
    has 'Missing: libdw-dev, libjansson-dev, libunwind-dev, the CUDA toolkit'
}

test_examples_without_a_gpu() {
    expect 0 "$ROOT/scripts/run-examples" "$BUILD"
    has 'matrixMul.c:'
    has 'GPU is needed for the rest'
}

run_tests
