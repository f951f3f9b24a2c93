#!/usr/bin/env bash
# The manual's code compiles, and its links and names exist.
. test/support/tap.sh
PAGES=("$ROOT/README.md" "$ROOT"/docs/*.md)

# Each block is a whole file, after the usual headers.
test_every_snippet_compiles() {
    awk '/^```(c|cuda)$/ { file = "snippet" ++count (/cuda/ ? ".cu" : ".c"); next } /^```/ { file = "" } file { print >file }' "${PAGES[@]}"
    local flags=(-I"$ROOT/include" -I"$ROOT/test" -include support/vendor_headers.h -include cucheck.h -c)
    for snippet in snippet*.c; do
        expect 0 gcc -Wall -Wextra -Werror -Wno-unused-function "${CUDA_FLAGS[@]}" "${flags[@]}" "$snippet"
    done
    for snippet in snippet*.cu; do
        expect 0 nvcc "${flags[@]}" "$snippet"
    done
}

anchors() { sed -n 's/^#\+ //p' "$1" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-'; }

test_links_lead_somewhere() {
    for page in "${PAGES[@]}"; do
        while read -r target; do
            local file=$page
            [[ $target == \#* ]] || file=$(dirname "$page")/${target%#*}
            [ -e "$file" ] || fail "$page links to $target"
            [[ $target != *\#* ]] || anchors "$file" | grep -qx "${target#*#}" || fail "$page links to $target"
        done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
    done
}

test_every_name_in_the_manual_exists() {
    grep -ohE '\b(cucheck|CUCHECK)_\w*[A-Za-z]\b' "${PAGES[@]}" "$ROOT/docs/cucheck.1" >names
    while read -r name; do
        grep -rqw "$name" "$ROOT"/{include,lib,src,pkgconfig,python} || fail "$name is not in the code"
    done < <(sort -u names)
}

build_the_readmes_program() {
    expect 0 make -C "$ROOT" BUILD="$BUILD" PREFIX="$PWD/prefix" install
    awk '/^```/ { is_code = /cuda/; next } is_code' "$ROOT/README.md" >main.cu
    export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig LD_LIBRARY_PATH=$PWD/prefix/lib
    expect 0 sh -c "$(grep '^nvcc ' "$ROOT/README.md")"
}

test_the_readmes_compile_command() {
    build_the_readmes_program
    ldd main | grep -qF "$PWD/prefix/lib/libcucheck.so"
}

# With no GPU, it fails earlier, and for another reason.
test_the_readmes_first_report() {
    [ -e /dev/nvidiactl ] || [ -e /dev/dxg ] || skip "no GPU"
    build_the_readmes_program
    expect 1 ./main
    sed -n '/^\$ \.\/main$/,/^```/p' "$ROOT/README.md" | grep -E ': error: |^  (meaning|hint|stack):' >wanted
    [ "$(wc -l <wanted)" = 4 ]
    sed "s|$PWD/||" output | grep -Fxf wanted | diff wanted - || fail "not the README's report:"
    grep -q '^  cause: .*2048' output || fail "no cause with the block's size:"
}

test_every_status_in_the_manual_exists() {
    grep -ohE '\b(cudaError[A-Z]\w+|CUDA_ERROR_\w+|CUBLAS_STATUS_\w+)' "${PAGES[@]}" >names
    while read -r name; do
        expect 0 cucheck explain "$name"
        has "$name ("
    done < <(sort -u names)
}

test_the_man_page_formats() {
    command -v groff || skip "no groff"
    expect 0 groff -man -ww -z "$ROOT/docs/cucheck.1"
    [ ! -s output ] || fail "warnings:"
}

run_tests
