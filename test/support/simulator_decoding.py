"""Usage: simulator_decoding.py DECODER CUBIN...

Holds the simulator's decoder to nvdisasm: guards, the registers that are read and written, and the
size, offset and memory order of accesses.
"""

import re
import subprocess
import sys

PLACE = re.compile(r"\bU?[RP]\d+\b")
LISTED = re.compile(r"/\*[0-9a-f]{4,}\*/\s+(.*?);\s*/\* (0x\w+) \*/\s*/\* (0x\w+) \*/")
# Their first operand is no result.
NO_RESULT = re.compile(r"BAR|BRA|BRX|CALL|RET|EXIT|BREAK|BSYNC|BSSY|YIELD|WARPSYNC|NANOSLEEP|U?R2U?P|USETSHMSZ")
SIZES = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "F64": 8, "S64": 8, "128": 16}


def results_of(name: str, operands: list[str]) -> set[str]:
    if NO_RESULT.match(name) or not operands or "[" in operands[0]:
        return set()
    results = set(PLACE.findall(operands[0]))
    starts_with_predicate = re.fullmatch(r"U?P[\dT]", operands[0])
    for operand in operands[1:2]:
        is_register = re.match(r"U?R", operand)
        if is_register and starts_with_predicate and re.match(r"U?LOP3|SHFL|ATOM|LDG", name):
            results.update(PLACE.findall(operand))
        if re.fullmatch(r"U?P\d", operand) and not name.startswith("VOTE"):
            results.add(operand)
    is_wide = re.search(r"\.WIDE|^(?!ATOMS|SYNCS).*\.64$|^D(ADD|MUL|FMA)", name)
    for first in [result for result in results if "R" in result and is_wide]:
        results.add(re.sub(r"\d+", lambda number: str(int(number[0]) + 1), first))
    return results


def access_of(name: str, text: str) -> str:
    modifiers = name.split(".")
    size = max((SIZES[each] for each in modifiers if each in SIZES), default=4)
    address = re.findall(r"\[[^]]*\]", text)[-1]
    offset = re.search(r"(-?0x\w+)\]", address)
    is_strong = "STRONG" in modifiers or "MMIO" in modifiers or name.startswith("ATOM")
    return f"{size} {int(offset[1], 16) if offset else 0} {int(is_strong)}"


def find_mistake(text: str, decoded: str) -> str:
    kind, guard, written, read, *access = decoded.split(";")
    parts = re.fullmatch(r"(?:@(\S+) )?(\S+) ?(.*)", text)
    assert parts
    name, operands = parts[2], [each.strip() for each in parts[3].split(",") if each]
    if kind == "skipped":
        return ""
    if guard.replace(" ", "") != (parts[1] or ""):
        return "guard"
    if not results_of(name, operands) <= set(written.split()):
        return "results"
    if kind == "modelled" and not set(read.split()) <= set(PLACE.findall(parts[3])):
        return "operands"
    return "access" if access and access[0] != access_of(name, text) else ""


def compare(decoder: str, sm: str, listed: list[tuple[str, str, str]]) -> list[str]:
    words = "".join(f"{sm} {low} {high}\n" for _, low, high in listed)
    lines = subprocess.check_output([decoder], input=words, text=True).splitlines()
    mistakes = []
    for (text, _, _), decoded in zip(listed, lines, strict=True):
        mistake = find_mistake(" ".join(text.split()), decoded)
        if mistake:
            mistakes.append(f"sm_{sm}: wrong {mistake}: {text} as {decoded}")
    return mistakes


def main() -> int:
    mistakes = []
    for cubin in sys.argv[2:]:
        listing = subprocess.check_output(["nvdisasm", "-c", "-hex", cubin], text=True)
        sm = re.search(r"(?:sm_|EF_CUDA_SM)(\d+)", listing)
        # What the loader fills in is listed as a name.
        listed = [each for each in LISTED.findall(listing) if "`" not in each[0]]
        assert sm and len(listed) > 100
        mistakes += compare(sys.argv[1], sm[1], listed)
    print(*mistakes[:30], sep="\n")
    return 1 if mistakes else 0


if __name__ == "__main__":
    sys.exit(main())
