"""CUDA error reports that name the cause and the line.

PYTEST_DONT_REWRITE, since this may be imported before pytest starts.
"""

import os

__all__ = ["PREFIX", "enable"]

#: The folder with bin, include and lib, as `make install` lays them out.
PREFIX = os.path.dirname(os.path.abspath(__file__))
_COMMAND = os.path.join(PREFIX, "bin", "cucheck")


def enable(*options: str) -> None:
    """Watch this process and its later children, as `cucheck run OPTIONS` would have.

    Raises RuntimeError if CUDA has started already, and ValueError for a wrong option.
    Does nothing if the process is watched already, but warns if that is with other options.
    """
    from cucheck import _attach  # the command starts sooner without it

    _attach.attach(options)
