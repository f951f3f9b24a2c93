#!/usr/bin/env bash
# The folders of lib/ depend in one direction, the one that docs/internals.md lists.
. test/support/tap.sh

# shellcheck disable=SC2016
mapfile -t LAYERS < <(sed -nE 's/^\| `([a-z]+)\/` \|.*/\1/p' "$ROOT/docs/internals.md")

# Reads lines of "USER USED DETAIL", and prints those where a folder uses one that is listed after it.
upward() {
    awk -v layers="${LAYERS[*]}" 'BEGIN { for (i = split(layers, names); i; i--) rank[names[i]] = i }
        rank[$2] > rank[$1] || !rank[$1] || !rank[$2]'
}

test_every_folder_is_listed() {
    diff <(printf '%s\n' "${LAYERS[@]}" | sort) <(find "$ROOT/lib" -mindepth 1 -maxdepth 1 -type d -printf '%P\n' | sort)
    [ "$(echo 'util check' | upward)" = 'util check' ]
}

test_includes_point_one_way() {
    (cd "$ROOT/lib" && grep -r '^#include "') | sed -E 's|^(\w+)/.*"(\w*)/?.*"|\1 \2 &|' >uses
    [ "$(wc -l <uses)" -gt 100 ]
    upward <uses >output
    [ ! -s output ] || fail "these point up:"
}

# Prints "USER USED SYMBOL" for each file of lib/ that uses a symbol of another.
list_calls() {
    find "$ROOT/lib" -name '*.c' -printf '%P\n' | sed 's/c$/o/' | env -C "$BUILD/obj/lib" xargs nm -gA |
        sed 's/o:/c /' >symbols
    awk 'NR == FNR { if (NF == 4 && $4 !~ /^(nvtx|DW\.)/) home[$4] = $1; next }
        NF == 3 && $3 in home { print $1, home[$3], $3 }' symbols symbols
}

# Public functions are declared in include/, so only the linker sees who calls them.
test_calls_point_one_way() {
    list_calls | sed -E 's|/\S*||g' >uses
    [ "$(wc -l <uses)" -gt 100 ]
    upward <uses >output
    [ ! -s output ] || fail "these point up:"
}

test_no_files_call_each_other_in_a_cycle() {
    list_calls | cut -d' ' -f1,2 >uses
    [ "$(wc -l <uses)" -gt 100 ]
    expect 0 tsort uses
}

test_the_command_shares_only_util_and_the_protocol() {
    grep -rh '^#include ".*/' "$ROOT/src" >includes
    expect 1 grep -vE "\"(util|protocol$(find "$ROOT/src" -mindepth 1 -type d -printf '|%f'))/" includes
}

run_tests
