# shellcheck shell=bash
# What the shell tests share. A test is a function named test_*; `run_tests` runs each with `set -e`
# in a scratch folder of its own. The pattern TESTS picks some.

ROOT=$PWD
PATH=$BUILD/bin:$CUDA_HOME/bin:$PATH
CUDA_FLAGS=()
[ "$CUDA_HOME" = /usr ] || CUDA_FLAGS=(-isystem "$CUDA_HOME/include")

fail() {
    echo "$*"
    [ ! -f output ] || { head -c 3000 && tail -c 4000; } <output
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

slow_portability_check() { [ -n "${PORTABILITY-}" ] || skip "PORTABILITY=1 runs it"; }

# expect STATUS COMMAND...: runs it, keeping stdout and stderr in the file `output`.
expect() {
    local wanted=$1 status=0
    shift
    "$@" >output 2>&1 || status=$?
    [ "$status" = "$wanted" ] || fail "$* gave status $status, not $wanted"
}

has() { grep -aqF -- "$1" output || fail "no \"$1\" in:"; }
lacks() { ! grep -aqF -- "$1" output || fail "unwanted \"$1\" in:"; }
first_line_is() { [ "$(head -n 1 output)" = "$1" ] || fail "the first line is not \"$1\":"; }

# json EXPRESSION: a Python condition on `reports`, the objects in `output`, and the first, `r`.
# Those that a slow dump puts in front are in `previews` instead.
json() {
    python3 -c "import json
found = [json.loads(line) for line in open('output', encoding='utf-8') if line.startswith('{')]
previews = [x for x in found if 'second report follows' in str(x.get('causes'))]
reports = [x for x in found if x not in previews]
r = reports[0]
assert ($1)" || fail "not true: $1"
}

# build COMPILER ARGUMENT...: against the library that was built.
build() {
    "$@" -I"$ROOT/include" "${CUDA_FLAGS[@]}" -L"$BUILD/lib" -lcucheck -L"$CUDA_HOME/lib64" \
        -Xlinker -rpath="$BUILD/lib:$CUDA_HOME/lib64"
}

run_tests() {
    local name folder result status number=0
    for name in $(compgen -A function test_ | grep -P "${TESTS-}"); do
        number=$((number + 1))
        if [ -n "${NO_GPU-}" ]; then
            echo "ok $number - $name # SKIP no GPU"
            continue
        fi
        folder=$(mktemp -d)
        result=$(
            set -e
            cd "$folder"
            "$name" 2>&1
        )
        status=$?
        rm -rf "$folder"
        case $status in
        0) echo "ok $number - $name" ;;
        77) echo "ok $number - $name # SKIP $result" ;;
        *) printf 'not ok %d - %s\n# %s\n' $number "$name" "${result//$'\n'/$'\n'# }" ;;
        esac
    done
}
