"""What pytest's own process and the one that runs its tests say to each other."""

import io
import pickle
from collections import Counter
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any


@dataclass
class Start:
    arguments: list[str]
    sys_argv: list[str]
    sys_path: list[str]
    variables: dict[str, str | None]  # None removes one
    log: str
    lifeline: int  # a pipe that only the supervisor keeps open
    base_temp: str | None
    worker_input: dict[str, Any] | None  # xdist's


@dataclass
class Name:
    """A test's id, and for one whose parameters print differently in each process, its place in its function."""

    id: str
    place: tuple[str, int]


class Namer:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()

    def name_next(self, test_id: str) -> Name:
        function = test_id.partition("[")[0]
        self._counts[function] += 1
        return Name(test_id, (function, self._counts[function]))


@dataclass
class Run:
    test: Name
    next_test: Name | None


@dataclass
class End:
    """There are no more tests for this process."""


@dataclass
class Ready:
    has_faulted: bool


@dataclass
class PhaseEnd:
    """How things stood when a test's setup, call or teardown ended."""

    log_size: int
    has_faulted: bool
    is_own_failure: bool  # an assert or pytest.fail, which an expected fault does not excuse


@dataclass
class Result:
    report: dict[str, Any]  # in pytest's serialised form
    end: PhaseEnd


@dataclass
class Warned:
    text: str
    category_module: str = "builtins"
    category: str = "UserWarning"
    file: str = "cucheck"
    line: int = 0


@dataclass
class Missing:
    """The test was not collected."""

    errors: str  # of the collection


@dataclass
class Finished:
    """The test is over."""


@dataclass
class Stopped:
    """A test has called pytest.exit, or was interrupted."""

    reason: str
    status: int | None


class _PlainPickler(pickle.Pickler):
    """A test's properties may be any objects. They go as text, so that none imports or allocates on arrival."""

    def reducer_override(self, value: object) -> Any:
        if value is str or getattr(value, "__module__", None) == __name__:
            return NotImplemented
        return str, (str(value),)


def send(connection: Connection, message: object) -> None:
    buffer = io.BytesIO()
    _PlainPickler(buffer).dump(message)
    connection.send_bytes(buffer.getvalue())
