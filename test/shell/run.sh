#!/usr/bin/env bash
# cucheck run, between the program and whoever started it.
# shellcheck disable=SC2016
. test/support/tap.sh
ulimit -c 0

# Builds ./faulty, whose kernel faults on the fake driver. It exits with 0.
faulty_program() {
    export LD_LIBRARY_PATH=$BUILD/test/modern FAKE_DUMP=$ROOT/test/dumps/trap.nvcudmp
    gcc -o faulty "$ROOT/test/programs/behind_fault.c" -D_GNU_SOURCE -I"$ROOT/test" "${CUDA_FLAGS[@]}" "$LD_LIBRARY_PATH/libcuda.so.1" -ldl
}
FAULT='./faulty faulty'

test_passes_everything_through() {
    echo input | expect 7 cucheck run sh -c 'cat; printf "[%s]" "$@"; exit 7' sh --keep 'a b' ''
    [ "$(cat output)" = $'input\n[--keep][a b][]' ] || fail "changed:"
    expect 127 cucheck run ./missing
    has 'cannot run "./missing": No such file'
    expect 126 cucheck run "$ROOT/Makefile"
    expect 125 cucheck run
}

test_signals_go_both_ways() {
    expect 0 python3 -c 'import subprocess as s; assert s.run(["cucheck", "run", "sh", "-c", "kill -USR1 $$"]).returncode == -10'
    mkfifo ready
    cucheck run sh -c 'trap "exit 9" TERM; echo >ready; while :; do sleep 0.05; done' &
    read -r <ready
    kill $!
    expect 9 wait $!
    (trap '' HUP && expect 0 cucheck run sh -c 'kill -HUP $$')
}

test_each_signal_arrives_once() {
    gcc -D_GNU_SOURCE "$ROOT/test/programs/signal_log.c" -o signal_log
    expect 0 python3 "$ROOT/test/support/send_signals.py"
}

test_job_control_in_a_terminal() {
    local name jobs=()
    for name in keys itself own_group by_pid; do
        mkdir $name
        (cd $name && expect 0 python3 "$ROOT/test/support/job_control.py" $name cucheck run) &
        jobs+=($!)
    done
    for name in "${jobs[@]}"; do wait "$name"; done
}

test_a_hang_up_reaches_the_program() {
    expect 0 timeout 60 python3 -c 'import os, pty
pid, terminal = pty.fork()
if pid == 0:
    os.execvp("cucheck", ["cucheck", "run", "sh", "-c", "echo ready; exec sleep 100"])
os.read(terminal, 5)
os.close(terminal)
assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) == -1'
}

test_job_control_by_pid_stops_and_wakes_both() {
    expect 0 timeout 60 python3 -c 'import os, signal, subprocess as s
run = s.Popen(["cucheck", "run", "sh", "-c", "echo $$; read line"], stdin=s.PIPE, stdout=s.PIPE, preexec_fn=os.setpgrp)
child = int(run.stdout.readline())
run.send_signal(signal.SIGTSTP)
assert os.WSTOPSIG(os.waitpid(run.pid, os.WUNTRACED)[1]) == signal.SIGTSTP
assert "T (stopped)" in open(f"/proc/{child}/status").read()
run.send_signal(signal.SIGCONT)
run.communicate(b"go\n")
assert run.returncode == 0'
}

test_an_alarm_is_the_programs() {
    local with_alarm=(python3 -c 'import os, signal, sys; signal.alarm(int(sys.argv[1])); os.execvp("cucheck", ["cucheck", "run", *sys.argv[2:]])')
    expect 142 "${with_alarm[@]}" 1 sleep 60
    expect 0 "${with_alarm[@]}" 100 python3 -c 'import signal; assert signal.alarm(0) > 0'
}

test_closed_descriptors_are_seen_at_once() {
    expect 0 timeout 60 python3 -c 'import subprocess as s
run = s.Popen(["cucheck", "run", "sh", "-c", "exec >&-; read line"], stdin=s.PIPE, stdout=s.PIPE)
assert run.stdout.read() == b""
run.stdin.write(b"go\n")
run.stdin.close()
assert run.wait() == 0'
    faulty_program
    CUCHECK_LOG=stdout expect 0 sh -c "cucheck run sh -c '$FAULT' 2>/dev/null"
    has 'in kernel traps'
}

test_each_child_is_reported_at_once_with_its_rank() {
    local await='until grep -q "\"rank\":$PMI_RANK" output; do sleep 0.05; done'
    faulty_program
    expect 0 timeout 60 cucheck run --json bash -c "for rank in 0 1; do PMI_RANK=\$rank sh -c '$FAULT; $await'; done"
    json "[x['rank'] for x in reports if x['origin'] != 'summary'] == [0, 1] and reports[0]['pid'] != reports[1]['pid']"
}

test_says_when_dumps_are_off() {
    CUDA_INJECTION64_PATH=/profiler.so expect 0 cucheck run true
    has 'will not be named: CUDA_INJECTION64_PATH'
    CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0 expect 0 cucheck run true
    has 'will not be named'
    LD_LIBRARY_PATH=$BUILD/test/fake expect 0 cucheck run --trace true
    has 'cannot trace: the driver has no log'
}

test_the_hooks_disturb_neither_rtld_next_nor_sanitizers() {
    echo 'int which(void) { return 2; }' >second.c
    printf '#define _GNU_SOURCE\n#include <dlfcn.h>\nint which(void) { return 40 + ((int (*)(void))dlsym(RTLD_NEXT, "which"))(); }' >first.c
    echo 'int which(void); int main(void) { return which(); }' >main.c
    gcc -shared -fPIC second.c -o second.so
    gcc -shared -fPIC first.c -o first.so -Wl,-z,now,--no-as-needed ./second.so -ldl
    for flags in -O2 -fsanitize=address; do
        gcc $flags main.c ./first.so
        expect 42 cucheck run ./a.out
        ASAN_OPTIONS=verify_asan_link_order=0 LD_PRELOAD=$BUILD/lib/libcucheck.so CUCHECK_BLAME=1 expect 42 ./a.out
    done
}

run_tests
