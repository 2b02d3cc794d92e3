"""flamegraph.py SVG: checks a flame graph's shape, and prints `DEPTH START WEIGHT CLASS NAME` for each box."""

import sys
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"

root = ElementTree.parse(sys.argv[1]).getroot()
assert len(root.findall(f".//{SVG}script")) == 1
path = []
for group in root.find(f"{SVG}svg"):
    depth, start, weight = map(int, group.get("data-box").split())
    assert depth <= len(path), "a box in the air"
    path[depth:] = [(start, start + weight)]
    assert depth == 0 or path[-2][0] <= start and start + weight <= path[-2][1], "a box outside its caller"
    rect = group.find(f"{SVG}rect")
    for name, part in ("x", start), ("width", weight):
        assert abs(float(rect.get(name).rstrip("%")) - 100 * part / path[0][1]) < 0.001
    print(depth, start, weight, group.get("class").rstrip("0123456789"), group.findtext(f"{SVG}title").rpartition(" (")[0])
