#!/usr/bin/env python3
"""Cuts a GPU core dump down to a test fixture: trim.py DUMP FIXTURE [registers]

The driver's own modules are not ours to keep, so only modules that mention a kernel of OURS
stay. Memory and section names go too, and so do registers and arguments unless they are asked for.
Sections keep their indices.
"""

import struct
import sys
from pathlib import Path

SECTION = struct.Struct("<IIQQQQIIQQ")
USER = 0x80000000
MODULE = USER + 7
TABLES = {USER + kind for kind in (8, 9, 11, 12, 13, 14, 15)}
STRINGS = 3
OURS = (b"healthy", b"half_a_barrier")
if sys.argv[3:] == ["registers"]:
    TABLES |= {USER + 5, USER + 17, USER + 18}


def trim(dump: bytes) -> bytes:
    (table,) = struct.unpack_from("<Q", dump, 40)
    count, names = struct.unpack_from("<HH", dump, 60)
    body = bytearray(dump[:64])
    headers = bytearray()
    for index in range(count):
        _, kind, flags, _, offset, size, link, info, align, entry = SECTION.unpack_from(
            dump, table + index * SECTION.size
        )
        data = dump[offset : offset + size]
        wanted = kind in TABLES or (kind == STRINGS and index != names)
        if not wanted and not (kind == MODULE and any(name in data for name in OURS)):
            data = b""
        headers += SECTION.pack(0, kind, flags, 0, len(body), len(data), link, info, align, entry)
        body += data
    struct.pack_into("<Q", body, 40, len(body))
    return bytes(body + headers)


if __name__ == "__main__":
    Path(sys.argv[2]).write_bytes(trim(Path(sys.argv[1]).read_bytes()))
