#!/usr/bin/env bash
# A Python user's own line leads a report, and the report reaches them. With a fake driver.
# shellcheck disable=SC2016,SC2086 # backquotes are text, and a way is a command's words
. test/support/tap.sh
ulimit -c 0
export LD_LIBRARY_PATH=$BUILD/test/modern FAKE_DUMP=$ROOT/test/dumps/one_too_far.nvcudmp FAKE_KIND=live
LINKED="env LD_PRELOAD=$BUILD/lib/libcucheck.so CUCHECK_BLAME=1"

pythons() {
    local python
    for python in python3 "$BUILD"/pythons/*/bin/python3; do
        command -v "$python" || true
    done
}

# extension [PATH]: as a wheel's may, it has lines of a source that is not there.
extension() {
    local path=${1-site-packages/extension.so}
    mkdir -p site-packages/torch "$(dirname "$path")"
    gcc -g -shared -fPIC -fdebug-prefix-map="$ROOT=/gone" -I"$ROOT/test" "${CUDA_FLAGS[@]}" \
        "$ROOT/test/programs/python_extension.c" -o "$path" "$BUILD/test/modern/libcuda.so.1"
    cat >site-packages/torch/__init__.py <<END
import ctypes
gpu = ctypes.CDLL("$PWD/$path")
raise_error = ctypes.PyDLL("$PWD/$path").raise_error
gpu.start()
def overrun(): gpu.overrun()
def finish():
    if gpu.finish(): raise_error(b"CUDA error: an illegal memory access was encountered")
END
    export PYTHONPATH=$PWD/site-packages TMPDIR=$PWD
}

engine() {
    "${CXX:-g++}" -shared -fPIC "$@" -x c++ "$ROOT/test/programs/autograd_engine.cu" -o site-packages/libtorch_cpu.so -pthread
    gcc -shared -x c /dev/null -o site-packages/libtorch_python.so
    cat >site-packages/torch/autograd.py <<END
import ctypes, torch
engine = ctypes.CDLL("$PWD/site-packages/libtorch_cpu.so")
ctypes.CDLL("$PWD/site-packages/libtorch_python.so")
engine.make_node.restype = ctypes.c_void_p
def node(work): return ctypes.c_void_p(engine.make_node(work))
def backward(node, on_own_thread=True): return engine.run_backward(node, on_own_thread) & 1
def warm_up(): torch.gpu.launch(b"fill", False)
END
}

# launched_from FRAMES: the frames of script.py under the launch, as FUNCTION:LINE.
launched_from() {
    json "[f['function'] + ':' + str(f['line']) for n in r['notes'] if n['label'] == 'launched'
        for f in n['backtrace'] if f['file'].endswith('script.py')] == '$1'.split('|')"
}

test_backward_has_its_node_its_forward_line_and_its_caller() {
    extension
    cat >script.py <<'END'
import ctypes, sys, threading, torch
from torch.autograd import backward, node, warm_up
def forward():
    nodes.append(node(torch.gpu.overrun))
def train(last, on_own_thread=True):
    return backward(last, on_own_thread)
@ctypes.CFUNCTYPE(None)
def custom():
    torch.overrun()
@ctypes.CFUNCTYPE(None)
def nested():
    train(nodes[0])
nodes, case = [], sys.argv[1]
early = node(torch.gpu.overrun)
warm_up()
thread = threading.Thread(target=forward)
thread.start(), thread.join()
bystanders = [node(None) for _ in range(3)]
if case == "plain": train(nodes[0])
if case == "early": train(early)
if case == "custom": train(node(custom), sys.argv[2] == "aside")
if case == "nested": train(node(nested))
if case == "after" and train(bystanders[0], False): torch.overrun()
torch.gpu.finish()
END
    local made='autograd node GatherBackward0, made in'
    for layout in -DSHARED_NODES -fno-plt; do
        engine $layout
        expect 0 cucheck run --json python3 script.py plain
        launched_from "$made forward:4|train:6|<module>:19"
        json "r['line'] == 4 and r['source'] == 'nodes.append(node(torch.gpu.overrun))'"
    done
    expect 0 cucheck run --json python3 script.py early
    launched_from 'autograd node GatherBackward0, run from train:6|train:6|<module>:20'
    for thread in aside same; do
        expect 0 cucheck run --json python3 script.py custom $thread
        launched_from "custom:9|$made <module>:21|train:6|<module>:21"
    done
    expect 0 cucheck run --json python3 script.py nested
    launched_from "$made forward:4|train:6|nested:12|$made <module>:22|train:6|<module>:22"
    expect 0 cucheck run --json python3 script.py after
    launched_from '<module>:23'
}

test_generated_code_and_a_wheels_sources_are_not_the_users() {
    extension
    cat >script.py <<'END'
import torch
def made(file, call):
    names = {"call": call}
    exec(compile("def generated(): call()", file, "exec"), names)
    return names["generated"]
made("<eval_with_key>.3", made("/cache/ab/cab" + "x2" * 24 + "y.py", made("<string>", torch.overrun)))()
torch.gpu.finish()
END
    expect 0 cucheck run python3 script.py
    has 'script.py:6: error: '
    has '/gone/test/programs/python_extension.c'
    sed -i 's/"x2" \* 24 + //' script.py
    expect 0 cucheck run python3 script.py
    has '/cache/ab/caby.py:1: error: '
    expect 0 cucheck run python3 -c 'import torch; torch.overrun(); torch.gpu.finish()'
    has '<string>:1: error: '
}

test_an_asserts_text_is_in_its_report_and_picks_the_suspect() {
    extension
    cat >script.py <<'END'
import torch
torch.gpu.launch(b"_Z11asserts_tooPfS_l", False)
torch.gpu.launch(b"_Z7assertsPfS_l", False)
torch.gpu.launch(b"_Z5laterPfS_l", True)
torch.gpu.finish()
END
    FAKE_KIND=assert FAKE_DUMP=$ROOT/test/dumps/assert.nvcudmp expect 0 cucheck run python3 script.py
    has 'the assertion `index == 0` failed, at /src/a:b.cu:61'
    lacks 'on stderr'
    FAKE_KIND=assert expect 0 cucheck run --no-dump python3 script.py
    has 'the assertion `index == 0` failed'
    has 'script.py:3: error: CUDA runtime: cudaErrorAssert (710); this line is only the first suspect'
    expect 0 cucheck run --no-dump python3 script.py
    lacks 'assertion'
    sed -i 's/_Z7asserts/_Z22_scatter_gather_kernel/' script.py
    for pair in ScatterGather:3 Scatterer:4; do
        FAKE_KIND=assert FAKE_ASSERT_FILE=/${pair%:*}Kernel.cu expect 0 cucheck run --no-dump python3 script.py
        has "script.py:${pair#*:}: error: "
    done
}

test_suspects_that_are_equally_likely_lead_no_preview() {
    extension
    cat >script.py <<'END'
import torch
torch.gpu.launch(b"_Z7assertsPfS_l", False)
torch.gpu.launch(b"_Z7assertsPfS_l", True)
torch.gpu.finish()
END
    FAKE_KIND=assert FAKE_NOTICE_US=1500000 expect 0 cucheck run python3 script.py
    has 'a second report follows'
    has 'cucheck: error: CUDA runtime: cudaErrorAssert'
    sed -i '2s/_Z7asserts/_Z7another/' script.py
    FAKE_KIND=assert FAKE_NOTICE_US=1500000 expect 0 cucheck run python3 script.py
    lacks 'cucheck: error: '
}

# The cache's files are as PyTorch 2.11 writes them.
test_a_compiled_kernel_has_its_lines_while_the_script_has_them() {
    local name
    name=cab$(printf 'x%.0s' $(seq 49))
    extension
    mkdir -p cache/ab cache/fxgraph/12/key
    cat >"cache/ab/$name.py" <<'END'
# Graph fragment:
#   %ids : Tensor "i64[4]" = PlaceHolder[target=ids]
#   %add : Tensor "i64[4]" = call_function[target=torch.ops.aten.add.Tensor](args = (%ids, 1))
#   %embedding : Tensor "f32[4]" = call_function[target=torch.ops.aten.embedding.default](args = (%add,))
triton_fused_0 = async_compile.triton()
def call():
    triton_fused_0.run()
def call_again():
    triton_fused_0.run()
END
    cat >script.py <<END
import sys, types, torch
def model(ids):
    globals()[sys.argv[1]]()
    return
    ids = ids + 1
    hidden = table(ids)
def twin(ids): call()
async_compile = types.SimpleNamespace(triton=lambda: types.SimpleNamespace(run=torch.overrun))
exec(compile(open("cache/ab/$name.py").read(), "cache/ab/$name.py", "exec"))
globals()[sys.argv[2]](0)
torch.gpu.finish()
END
    printf '\0%s\0\n' "$name" >cache/fxgraph/12/key/entry
    cat >>cache/fxgraph/12/key/entry <<END
        # File: $PWD/script.py:5 in model, code: ids = ids + 1
        add: "i64[4]" = torch.ops.aten.add.Tensor(ids, 1)

        # File: $PWD/script.py:6 in model, code: hidden = table(ids)
        other: "i64[4]" = torch.ops.aten.view.default(add)
        embedding: "f32[4]" = torch.ops.aten.embedding.default(other)
END
    leads() { FAKE_KIND=assert FAKE_CONDITION=${CONDITION-index out of bounds} expect 0 cucheck run "${@:4}" python3 "$PWD/script.py" "$2" "$3" && has "script.py:$1: error: "; }
    leads 6 call model --no-dump
    has 'only the first suspect'
    expect 0 cucheck run --json python3 "$PWD/script.py" call model
    json "r['line'] == 3 and [f['line'] for f in r['notes'][-1]['backtrace']] == [5, 6]"
    CONDITION='x > 0' leads 3 call model --no-dump
    leads 7 call twin --no-dump
    leads 3 call_again model --no-dump
    lacks 'compiled:'
    sed -i '1i # an edit' script.py
    leads 7 call model --no-dump
    sed -i 's/hidden =/renamed =/' script.py
    leads 4 call model --no-dump
    lacks 'compiled:'
}

test_tritons_types_come_from_the_build_that_faulted() {
    local kernel='add_rows(float*, float const*, long)'
    extension cache/LAUNCHER/__triton_launcher.so
    echo 'import torch; torch.overrun(); torch.gpu.finish()' >script.py
    for build in f16 i64; do
        mkdir cache/$build
        echo 'other code' >"cache/$build/$kernel.cubin"
        echo "  tt.func public @k(%sums: !tt.ptr<i8> {tt.divisibility = 16 : i32}, %table: !tt.ptr<$build>) {" >"cache/$build/$kernel.ttir"
    done
    expect 0 cucheck run python3 script.py
    has 'counted in 4-byte elements from argument 2, that is index 67108864'
    cp "$FAKE_DUMP" "cache/f16/$kernel.cubin"
    expect 0 cucheck run python3 script.py
    has 'counted in 2-byte elements from argument 2, that is index 134217728'
}

test_an_exception_gets_a_note_and_is_otherwise_the_same() {
    extension
    cat >script.py <<'END'
import sys, torch
def caught(work, *arguments):
    try: work(*arguments)
    except RuntimeError as error:
        print(repr(error), error.__context__)
        return getattr(error, "__notes__", [])
assert not caught(torch.raise_error, b"CUDA error: before any fault")
torch.overrun()
print(len(caught(torch.finish)), "notes", file=sys.stderr)
assert not caught(torch.raise_error, b"tensors on cuda:0 and cpu")
torch.finish()
END
    for python in $(pythons); do
        "$python" script.py >bare 2>output || true
        for way in 'cucheck run' "$LINKED"; do
            expect 1 sh -c '"$@" >watched' - $way "$python" script.py
            cmp bare watched
            has 'RuntimeError: CUDA error: an illegal'
            [[ $("$python" -V) != *3.10.* ]] || continue
            has '1 notes'
            sed -i '1,/^RuntimeError: /d' output
            has 'script.py:8: error: '
            has 'just past the end of a device buffer'
        done
    done
    CUCHECK_LOG=none expect 1 cucheck run python3 script.py
    has '0 notes'
}

test_a_notebook_gets_the_whole_report_once() {
    extension
    cat >script.py <<'END'
import io, sys, time, torch, types
sys.stderr = type("OutStream", (io.StringIO,), {"__module__": sys.argv[1], "_should_watch": len(sys.argv) > 2})()
shell = types.SimpleNamespace(compile=types.SimpleNamespace(format_code_name={"/tmp/ipykernel_1/2.py": ("Cell", "In[3]")}.get))
sys.modules["IPython"] = types.SimpleNamespace(get_ipython=lambda: shell)
exec(compile("torch.overrun()", "/tmp/ipykernel_1/2.py", "exec"))
torch.gpu.finish()
time.sleep(0.01)
print("in the cell:", sys.stderr.getvalue().count("launched:"), sys.stderr.getvalue().split(":")[0])
END
    for python in $(pythons); do
        expect 0 cucheck run "$python" script.py ipykernel.iostream watches
        has 'in the cell: 1 Cell In[3]'
    done
    expect 0 $LINKED python3 script.py ipykernel.iostream
    has 'in the cell: 1'
    expect 0 $LINKED python3 script.py ipykernel.iostream watches
    has 'in the cell: 0'
    expect 0 cucheck run python3 script.py own_module
    has 'in the cell: 0'
}

# A free-threaded build gives each further thread its own copy of the instructions.
test_a_second_thread_has_its_lines() {
    extension
    cat >script.py <<'END'
import threading, time, torch
def work():
    torch.overrun()
    torch.gpu.finish()
def rest():
    len("")
    time.sleep(600)
END
    for python in $(pythons); do
        expect 0 cucheck run --json "$python" -c 'from script import *; threading.Thread(target=work).start()'
        launched_from work:3
        [ "$python" = "$(command -v python3)" ] || expect 0 "$BUILD/test/sample_threads" -p -u 'time.sleep at script.py:7' \
            "$python" -c 'from script import *; threading.Thread(target=rest).start()'
    done
}

# This also covers a free-threaded build that cannot be fetched.
test_the_offsets_are_those_of_pythons_headers() {
    local folders=("$BUILD"/pythons/3.1[3-9]/include/python3*)
    [ -d "${folders[0]}" ] || skip "scripts/setup-ci fetches the Pythons"
    for folder in "${folders[@]}"; do
        for build in -UPy_GIL_DISABLED -DPy_GIL_DISABLED; do
            gcc $build -I"$folder" -I"$ROOT/lib" "$ROOT/test/programs/python_offsets.c" "$BUILD"/obj/lib/util/{python_layout,text}.o -o offsets
            expect 0 ./offsets
        done
    done
}

run_tests
