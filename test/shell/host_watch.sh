#!/usr/bin/env bash
# The watch on host memory where its unit test cannot go: in a loaded library, under Python.
. test/support/tap.sh

# run_script STATUS [OPTION...]: runs its input, with a watch on the first 64 bytes of `memory`.
run_script() {
    local status=$1
    shift
    cc -shared -fPIC -D_GNU_SOURCE -I"$ROOT/include" -I"$ROOT/lib" "${CUDA_FLAGS[@]}" -static-libgcc \
        "$ROOT/test/programs/watching_agent.c" "$BUILD/obj/internals.a" -Wl,--exclude-libs,ALL -ldl -lpthread -o agent.so
    cat >watched.py <<'EOF'
import ctypes, mmap
agent = ctypes.CDLL("./agent.so")
agent.start()
agent.watch.restype = ctypes.c_bool
memory = mmap.mmap(-1, 1 << 20)
memory[0] = 7
address = ctypes.c_void_p(ctypes.addressof(ctypes.c_char.from_buffer(memory)))
def watch():
    assert agent.watch(address, ctypes.c_uint64(64))
watch()
EOF
    { echo 'from watched import *' && cat; } >script.py
    ulimit -c 0
    expect "$status" timeout 60 python3 "$@" script.py
}

test_a_report_has_the_scripts_line() {
    run_script 0 <<'EOF'
def peek():
    return memory[0]
def save():
    with open("saved", "wb", buffering=0) as file:
        assert file.write(memory) == len(memory)
assert peek() == 7
agent.settle()
watch()
save()
EOF
    has 'in peek:3'
    has 'in save:6'
}

expect_only_the_crash_in_faulthandler() {
    has conflict
    has 'Fatal Python error: Segmentation fault'
    has 'in string_at'
}

test_faulthandler_that_came_first_gets_a_crash() {
    run_script 139 -X faulthandler <<<'memory[0] = 1; ctypes.string_at(8)'
    expect_only_the_crash_in_faulthandler
}

test_faulthandler_that_came_later_gets_a_crash() {
    run_script 139 <<<'import faulthandler; faulthandler.enable(); memory[0] = 1; ctypes.string_at(8)'
    expect_only_the_crash_in_faulthandler
}

test_starting_a_program_leaves_the_handlers_alone() {
    run_script 139 <<'EOF'
import faulthandler, subprocess
faulthandler.enable()
subprocess.run(["true"], check=True)
memory[0] = 1
ctypes.string_at(8)
EOF
    expect_only_the_crash_in_faulthandler
}

test_the_drivers_own_thread_is_never_judged() {
    cc -shared -fPIC -D_GNU_SOURCE "$ROOT/test/programs/touching_driver.c" -lpthread -o libcuda.so.1
    run_script 0 <<'EOF'
driver = ctypes.CDLL("./libcuda.so.1")
for size in 0, 64:
    assert driver.read_on_thread(address, ctypes.c_size_t(size)) == 7
    agent.settle()
    watch()
EOF
    lacks conflict
}

run_tests
