# shellcheck shell=bash
# What the simulator's tests share, with and without a GPU.
WORK=$(mktemp -d)
trap 'rm -rf "$WORK"' EXIT
CASES=(threads sampling uncertainty skipping values unwritten flags searching small_grids)

# compile_cubins TARGET: 90 for sm_90, or 90G for that with -G. Each is compiled once for a suite.
compile_cubins() {
    local name options=(-std=c++17 -cubin -arch="sm_${1%G}")
    [[ $1 != *G ]] || options+=(-G -Xptxas -suppress-stack-size-warning)
    for name in formulas kernels; do
        [ -f "$WORK/$name.$1.cubin" ] ||
            nvcc "${options[@]}" "$ROOT/test/programs/simulator_$name.cu" -o "$WORK/$name.$1.cubin" &
    done
    wait
}

# build_cases COMPILER OPTION...
build_cases() {
    "$1" -std=c++17 -I"$ROOT/lib" "${@:2}" -c -x c++ "$ROOT/test/programs/simulator_cases.cu" -o "$WORK/cases.o"
    "$1" "$WORK/cases.o" "$BUILD/obj/internals.a" -o "$WORK/cases"
}

# check_target TARGET [TARGET_THAT_RUNS]
check_target() {
    local name names=("${CASES[@]}")
    [[ $1 = *G ]] || names+=(unwritten_when_optimised bulk_copies)
    compile_cubins "$1"
    compile_cubins "${2-$1}"
    expect 0 "$WORK/cases" "$WORK/kernels.$1.cubin" "$WORK/kernels.${2-$1}.cubin" "${names[@]}"
    expect 0 "$WORK/cases" "$WORK/formulas.$1.cubin" "$WORK/formulas.${2-$1}.cubin" formulas
}
