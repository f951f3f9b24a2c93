"""Becomes the cucheck command, and first undoes what Python's start would pass on to a watched program."""

import os
import signal
import sys

from cucheck import _COMMAND


def main() -> None:
    for ignored_by_python in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(ignored_by_python, signal.SIG_DFL)
    # In the C locale, Python has added LC_CTYPE to its own environment.
    with open("/proc/self/environ", "rb") as file:
        entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    os.execve(_COMMAND, ["cucheck", *sys.argv[1:]], {name: value for name, _, value in entries if name})


if __name__ == "__main__":
    main()
