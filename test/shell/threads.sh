#!/usr/bin/env bash
# Taking the stacks of another process's threads.
. test/support/tap.sh

SAMPLE=$BUILD/test/sample_threads
PROGRAMS=$ROOT/test/programs

compile() { "${CC:-gcc}" -D_GNU_SOURCE -O2 "$PROGRAMS/$1.c" -o "$1" -pthread "${@:2}"; }
line_of() { grep -n "/\* $1 \*/" "$PROGRAMS/waiting.c" | cut -d: -f1; }
at() { echo "at waiting.c:$(line_of "$1")"; }

# sample_until TEXT PROGRAM...: as a precaution, so with no stop that could show.
sample_until() { expect 0 "$SAMPLE" -p -u "$@"; }

# own_frames_are INDEX LIST: the user's frames in that stack, as FUNCTION:LINE.
own_frames_are() {
    json "[f['function'].split('.')[-1] + ':' + str(f['line'])
        for f in r['stacks'][$1]['backtrace'] if 'library' not in f] == '$2'.split()"
}

pythons() {
    local python
    for python in "$(python3 -c 'import sys; print(sys.executable)')" /usr/bin/python3 "$ROOT"/build/pythons/*/bin/python3; do
        [ ! -x "$python" ] || echo "$python"
    done
}

test_equal_stacks_are_grouped() {
    compile waiting -g
    sample_until "sleep $(at rest)" ./waiting
    json "r['where'] == 'sleep $(at rest)' and 'problem' not in r and r['idle'] == 0"
    own_frames_are 0 "rest:$(line_of rest) recurse:$(($(line_of recursion) + 2)) main:$(line_of main)"
    json "[(len(s['ids']), s['where']) for s in r['stacks'][1:]] == [(5, 'pause $(at worker)')]"
    sample_until "pause $(at worker)" ./waiting leaves
}

test_a_program_with_no_lines_still_has_frames_of_its_own() {
    compile waiting
    sample_until '"where":"sleep in rest"' ./waiting
    json "r['idle'] == 0"
    strip waiting
    sample_until '"where":"sleep in waiting"' ./waiting
    json "r['idle'] == 0"
}

test_a_running_thread_is_unwound_from_the_vdso() {
    compile waiting -g
    sample_until '"module":"[vdso]"' ./waiting clock
    json "r['where'] == 'clock_gettime $(at clock)' and r['stacks'][0]['is_running']"
}

test_a_deep_stack_is_short_and_keeps_its_ends() {
    compile waiting -g
    sample_until "sleep $(at rest)" ./waiting deep
    json "(frames := r['stacks'][0]['backtrace'])[-1]['function'] == 'main' and len(frames) < 10"
    json "sum(f.get('left_out', 0) for f in r['stacks'][0]['backtrace']) >= 898"
}

test_through_a_signal_handler() {
    compile waiting -g
    sample_until "sleep $(at rest)" ./waiting handler
    json "r['stacks'][0]['backtrace'][-1]['line'] == $(line_of raises)"
}

test_a_patched_library_and_a_deleted_program() {
    compile waiting -g
    sample_until "sleep $(at rest)" ./waiting patched
    sample_until '"where":"sleep in waiting"' ./waiting deleted
    json "sum('library' not in f for f in r['stacks'][0]['backtrace']) >= 3"
}

test_frame_pointers_are_found_with_no_stop() {
    [ "$(uname -m)" = x86_64 ] || skip "only x86-64 needs them"
    compile without_ptrace
    for CC in gcc clang; do
        for size in 16 128 600 9000 40000; do
            compile waiting -g -fno-omit-frame-pointer -fstack-clash-protection -DBUFFER=$size
            expect 0 ./without_ptrace "$SAMPLE" -u '"where":"wait_for_events' ./waiting events
            json "[f['function'] for f in r['stacks'][0]['backtrace']] == ['wait_for_events', 'wait_over_old_frames', 'main']"
        done
    done
}

test_calls_that_a_stop_would_cut_short_are_left_alone() {
    compile undisturbed
    for option in -pr -r; do
        expect 7 "$SAMPLE" $option ./undisturbed calls
        json "r['done'] > 0"
    done
}

test_a_call_that_a_stop_ends_is_made_again() {
    [ "$(uname -m)" = x86_64 ] || skip "only on x86-64"
    compile undisturbed
    expect 7 "$SAMPLE" -s ./undisturbed epoll
    json "r['done'] > 0"
}

test_signals_arrive_once_in_order_and_as_they_were_sent() {
    compile undisturbed
    expect 7 "$SAMPLE" -s ./undisturbed signals
    json "r['done'] > 0"
}

test_the_parent_hears_of_each_real_stop_and_no_other() {
    compile undisturbed
    for option in -r -s; do
        expect 7 timeout 60 "$SAMPLE" $option ./undisturbed stops
        [ "$(grep -c '^stopped by 19$' output) $(grep -c stopped output)" = '20 20' ] || fail "not 20 stops:"
    done
}

test_a_stopped_process_stays_stopped() {
    compile waiting -g
    cat >parent.sh <<END
./waiting clock &
until [ "\$(ls /proc/\$!/task | wc -l)" = 6 ]; do sleep 0.01; done
kill -STOP \$!
while grep -q '^State:.[^T]' /proc/\$!/task/*/status; do sleep 0.01; done
echo \$! >pid
exec "$SAMPLE" -a \$!
END
    expect 0 bash parent.sh
    grep -h '^State' "/proc/$(cat pid)"/task/*/status | sort -u >states
    kill -KILL "$(cat pid)"
    json "r['stacks'][0]['backtrace'] and not r['stacks'][0]['is_running']"
    grep -qx 'State:.T (stopped)' states && [ "$(wc -l <states)" = 1 ]
}

test_a_thread_that_cannot_stop_is_let_go() {
    compile undisturbed -g
    expect 7 timeout 60 "$SAMPLE" -s ./undisturbed vfork
    lacks stopped
    json "r['timed_out'] > 0"
}

test_an_exit_or_an_exec_meanwhile_keeps_its_status() {
    compile undisturbed
    for _ in $(seq 10); do
        for option in -r -s; do
            expect 7 timeout 60 "$SAMPLE" $option ./undisturbed exec
            expect 143 timeout 60 "$SAMPLE" $option sh -c 'kill $$'
            lacks stopped
        done
    done
}

test_with_ptrace_refused_blocked_threads_are_still_read() {
    compile waiting -g
    compile without_ptrace
    expect 0 ./without_ptrace "$SAMPLE" -u '"name":"waiting","is_main":false,"is_running":false' ./waiting clock
    json "'seccomp' in r['problem'] and r['stacks'][0]['is_running'] and 'where' not in r"
    [ "$(uname -m)" != x86_64 ] || json "any('library' not in f for f in r['stacks'][1]['backtrace'])"
    printf 'def spin():\n    while True: pass\nspin()\n' >spin.py
    expect 0 ./without_ptrace "$SAMPLE" -u '"where":"spin at spin.py:2"' "$(pythons | head -n 1)" spin.py
    has 'ptrace was refused'
}

test_a_process_that_is_not_dumpable() {
    compile waiting -g
    cp -a "$SAMPLE" "$BUILD"/lib/libcucheck.so* .
    chmod -R a+rX .
    local as_nobody=()
    [ "$(id -u)" != 0 ] || as_nobody=(setpriv --reuid=65534 --regid=65534 --clear-groups)
    expect 0 "${as_nobody[@]}" env LD_LIBRARY_PATH="$PWD" ./sample_threads -u '"is_main":false' ./waiting undumpable
    json "r['problem'] == 'ptrace was refused: it is not dumpable' and r['idle'] == 0 and r['stacks'][0]['name'] == 'waiting'"
}

test_python_frames_lie_between_the_c_frames() {
    cat >helper.c <<'END'
volatile int calls;
void call_back(void (*function)(void)) { function();
    calls++; }
END
    gcc -g -O2 -shared -fPIC helper.c -o libhelper.so
    cat >"größe 𝛑.py" <<'END'
import ctypes, time
class Öl:
    def __init__(self):
        print(len(""), end=time.sleep(600))
def numbers():
    yield Öl()
def called_back():
    for _ in numbers(): pass
def key(_):
    ctypes.CDLL("./libhelper.so").call_back(ctypes.CFUNCTYPE(None)(called_back))
END
    printf '\n%.0s' $(seq 300) >>"größe 𝛑.py"
    echo 'sorted([1], key=key)' >>"größe 𝛑.py"
    for python in $(pythons); do
        sample_until '"where":"time.sleep at größe 𝛑.py:4"' "$python" "größe 𝛑.py"
        own_frames_are 0 '__init__:4 numbers:6 called_back:8 call_back:2 key:10 <module>:311'
        json "not any('python3' in f['module'].split('/')[-1] for f in r['stacks'][0]['backtrace'])"
    done
}

test_python_threads_and_idle_pools() {
    mkdir site-packages
    cat >site-packages/framework.py <<'END'
import queue, threading
def logged(function):
    def wrapper(): return function()
    return wrapper
@logged
def all_reduce(): queue.Queue().get()
threading.Thread(target=threading.Event().wait, daemon=True).start()
END
    cat >train.py <<'END'
import concurrent.futures, framework, os, sys, threading, time
barrier = threading.Barrier(4)
pool = concurrent.futures.ThreadPoolExecutor(4)
list(pool.map(lambda _: barrier.wait(), range(4)))
def read(): os.read(os.pipe()[0], 1)
for _ in range(2): threading.Thread(target=read).start()
pool.submit(time.sleep, 600)
def asleep(): return all(open(f"/proc/self/task/{t.native_id}/stat").read().rsplit(")")[-1].split()[0] == "S" for t in threading.enumerate()[1:])
while not (asleep() and not time.sleep(0.05) and asleep()): pass
framework.all_reduce()
END
    for python in $(pythons); do
        PYTHONPATH=$PWD/site-packages sample_until '"where":"all_reduce at train.py:10"' "$python" train.py
        json "r['idle'] == 4 and [len(s['ids']) for s in r['stacks']] == [1, 2, 1]"
        json "r['stacks'][1]['where'] == 'os.read at train.py:5' and r['stacks'][2]['where'].startswith('time.sleep at thread.py')"
    done
}

test_a_function_that_has_returned_is_not_named() {
    cat >stale.py <<'END'
import os, time
lines = open(os.pipe()[0])
print(time.sleep(0), len(""))
for line in lines: pass
END
    for python in $(pythons); do
        sample_until 'at stale.py:4' "$python" stale.py
        json "not {'print', 'len', 'time.sleep'} & {f['function'] for f in r['stacks'][0]['backtrace']}"
    done
}

test_a_package_with_no_line_of_the_users() {
    mkdir bin site-packages
    printf 'import time\ndef main():\n    time.sleep(600)\n' >site-packages/server.py
    printf 'import server\nserver.main()\n' >bin/serve
    PYTHONPATH=$PWD/site-packages sample_until '"where":"time.sleep at server.py:3"' "$(pythons | head -n 1)" "$PWD/bin/serve"
}

# One thread of the library's waits for work, and one for a peer.
test_a_library_thread_with_work_in_hand_is_shown() {
    cat >mpi.c <<'END'
#include <pthread.h>
#include <unistd.h>
pthread_barrier_t ready;
int PMPI_Wait(void) { pthread_barrier_wait(&ready); return pause(); }
static void *serve(void *busy) { busy ? PMPI_Wait() : pthread_barrier_wait(&ready); pause(); return 0; }
int PMPI_Barrier(void) {
    pthread_t thread;
    pthread_barrier_init(&ready, 0, 3);
    pthread_create(&thread, 0, serve, 0);
    pthread_create(&thread, 0, serve, &thread);
    pthread_barrier_wait(&ready);
    return pause();
}
int MPI_Barrier(void) __attribute__((weak, alias("PMPI_Barrier")));
END
    printf 'int MPI_Barrier(void);\nint main(void) {\n    MPI_Barrier();\n}\n' >solver.c
    gcc -g -shared -fPIC mpi.c -o libmpi.so.40
    gcc -g solver.c ./libmpi.so.40 -o solver
    sample_until '"where":"MPI_Barrier at solver.c:3","idle":1' ./solver
    json "[s['where'].split()[0] for s in r['stacks']] == ['MPI_Barrier', 'MPI_Wait']"
}

test_a_header_of_the_systems_is_no_line_of_the_users() {
    cat >main.c <<'END'
#include <unistd.h>
int main(int argc, char **argv) {
    int ends[2];
    return pipe(ends) + read(ends[0], ends, argc);
}
END
    gcc -g -O2 -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2 main.c
    sample_until '"where":"read at main.c:4"' ./a.out
    has unistd.h
}

# The driver's own thread is idle. A framework's is not, once it has called the driver.
test_a_thread_that_waits_in_the_driver_is_shown() {
    cat >driver.c <<'END'
#include <pthread.h>
#include <unistd.h>
static void *serve(void *data) { pause(); return data; }
void start(void) { pthread_t thread; pthread_create(&thread, 0, serve, 0); }
void unnamed_wait(void) { pause(); }
END
    cat >framework.cc <<'END'
#include <thread>
extern "C" void start(), unnamed_wait();
namespace at { template <class T> T run(T) { start(); std::thread([] { unnamed_wait(); }).join(); return 0; } template int run(int); }
END
    printf 'namespace at { template <class T> T run(T); }\nint main() { return at::run(1); }\n' >main.cc
    gcc -shared -fPIC driver.c -o libcuda.so.0
    g++ -shared -fPIC framework.cc ./libcuda.so.0 -o libtorch.so
    g++ -g main.cc ./libtorch.so ./libcuda.so.0
    sample_until 'unnamed_wait in libcuda.so.0' ./a.out
    json "r['where'] == 'at::run at main.cc:2' and r['idle'] == 1 and len(r['stacks']) == 2"
}

test_openmp_workers_are_idle_even_as_they_spin() {
    cat >main.c <<'END'
#include <unistd.h>
int main(void) {
#pragma omp parallel num_threads(2)
    getpid();
    return pause();
}
END
    gcc -g -fopenmp main.c
    for policy in passive active; do
        OMP_WAIT_POLICY=$policy sample_until '"where":"pause at main.c:5","idle":1' ./a.out
    done
}

test_only_the_command_links_libunwind_and_libgcc_still_unwinds() {
    expect 0 readelf -d "$BUILD"/lib/libcucheck.so "$BUILD"/lib/cucheck/*.so
    lacks unwind
    lacks jansson
    LD_BIND_NOW=1 LD_DEBUG=bindings cucheck --version 2>&1 | grep '`_Unwind_' | grep -v 'file [^ ]*libunwind' >output
    has libgcc_s
    lacks libunwind
}

run_tests
