"""boxes.py SVG [VIEW]: checks a graph's shape, and prints `DEPTH START WEIGHT [BASE_WEIGHT] CLASS NAME` for each box."""

import re
import sys
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"

root = ElementTree.parse(sys.argv[1]).getroot()
view = sys.argv[2] if len(sys.argv) > 2 else "top-down"
names = [name.text for name in root.find(".//*[@id='names']")]
assert len(root.findall(f".//{SVG}script")) == 1
path = []
for group in root.find(f".//*[@id='{view}']"):
    depth, start, weight = map(int, group.get("data-box").split())
    sides = [(start, weight)] + [tuple(map(int, base.split())) for base in [group.get("data-base")] if base]
    assert depth <= len(path), "a box in the air"
    path[depth:] = [sides]
    for (left, width), (parent_left, parent_width) in zip(sides, path[max(depth - 1, 0)]):
        assert parent_left <= left and left + width <= parent_left + parent_width, "a box outside its parent"
    if view == "top-down":
        for index, attribute in enumerate(["x", "width"]):
            shares = [100 * side[index] / total for side, (_, total) in zip(sides, path[0]) if total] or [0]
            assert abs(float(group.find(f"{SVG}rect").get(attribute).rstrip("%")) - sum(shares) / len(shares)) < 0.001
    style = re.sub(r"\d", "", group.get("class")).replace(" ", ",")
    print(depth, start, *(width for _, width in sides), style, names[int(group.get("data-name"))])
