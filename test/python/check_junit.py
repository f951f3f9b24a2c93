"""check_junit.py FILE COUNT [NAME=TEXT | NAME!=TEXT]...

There are COUNT tests, each has the result that its name ends in, and those named have, or lack, the text.
"""

import sys
from xml.etree import ElementTree

path, count, *conditions = sys.argv[1:]
cases = list(ElementTree.parse(path).iter("testcase"))
assert len(cases) == int(count), f"{len(cases)} tests"
texts = {}
for case in cases:
    name = case.attrib["name"].partition("@")[0].partition("[")[0]
    results = [child for child in case if child.tag in ("failure", "error", "skipped")]
    texts[name] = "".join(f"{result.get('message')}\n{result.text}" for result in results)
    assert ([result.tag for result in results] or ["passed"]) == [name.rpartition("_")[2]], f"{name}: {texts[name]}"
for condition in conditions:
    name, _, text = condition.partition("=")
    found = texts["test_" + name.rstrip("!")]
    assert (text in found) != name.endswith("!"), f"not true: {condition}, in: {found}"
