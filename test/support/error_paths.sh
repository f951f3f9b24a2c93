# shellcheck shell=bash
# What the tests of --fail, --leaks and `cucheck sweep` share. SOURCE is the program's file.

line_of() { grep -n "line: $1\$" "$SOURCE" | cut -d: -f1; }
place_of() { echo "${SOURCE##*/}:$(line_of "$1")"; }

# outcomes_are OUTCOME...: those of the sweep whose JSON is in `output`, in order.
outcomes_are() { json "' '.join(x['outcome'] for x in reports if x['origin'] == 'sweep') == '$*'"; }

# Builds the fake runtime and cuBLAS, and the program, once for a suite.
build_error_paths() {
    SOURCE=$ROOT/test/programs/error_paths.c
    FAKES=$(mktemp -d)
    trap 'rm -rf "$FAKES"' EXIT
    export LD_LIBRARY_PATH=$FAKES:$BUILD/test/modern
    export FAKE_DUMP=$ROOT/test/dumps/one_too_far.nvcudmp # so that CUDA has not started before main
    PATH=$FAKES:$PATH
    local library=(gcc -shared -fPIC -I"$ROOT/test" "${CUDA_FLAGS[@]}" "$ROOT/test/support/error_path_libraries.c" "$BUILD/test/modern/libcuda.so.1")
    "${library[@]}" -o "$FAKES/libcudart.so.0"
    "${library[@]}" -DCUBLAS -o "$FAKES/libcublas.so.0"
    build_program "$FAKES/error_paths" -g
}

# build_program FILE OPTION...
build_program() {
    build gcc "${@:2}" -D_GNU_SOURCE -I"$ROOT/test" "$SOURCE" -o "$1" "$FAKES"/libcu*.so.0 "$BUILD/test/modern/libcuda.so.1" -pthread
}
