# shellcheck shell=bash
# What the tests of the wheel share.
ulimit -c 0
export PIP_DISABLE_PIP_VERSION_CHECK=1 PYTHONDONTWRITEBYTECODE=1
WHEEL=$BUILD/dist/cucheck-$(cucheck --version | cut -d' ' -f2)-py3-none-manylinux_2_28_x86_64.whl

needs_wheel() { [ -e "$WHEEL" ] || skip "scripts/setup --ci fetches what \`make wheel\` needs"; }

# use_wheel WORK: makes the wheel's package importable from a path with a space, and that file as `work`.
use_wheel() {
    needs_wheel
    python3 -m zipfile --extract "$WHEEL" "a site"
    chmod +x "a site/cucheck/bin/cucheck"
    cp "$ROOT/test/$1" work.py
    cp "$ROOT"/test/python/*_suite.py .
    export PYTHONPATH="$PWD/a site:$PWD${PYTHONPATH:+:$PYTHONPATH}"
}

run_pytest() { expect "$1" timeout 300 python3 -m pytest --basetemp=temporary --junitxml=results.xml "${@:2}"; }
junit() { python3 "$ROOT/test/python/check_junit.py" results.xml "$@" || fail "in the run:"; }
