"""public_names.py MOUNT: prints each path of a tree, and each key and column in it, one on a line."""

import re
import sys
from pathlib import Path


def names_in(path):
    if path.is_dir() or path.suffix in (".svg", ".data", ".bin", ".pprof", ".tar") or path.name in ("README", "script.txt"):
        return []
    text = path.read_text()
    first = text.partition("\n")[0]
    if re.fullmatch(r"[\w%]+(\t[\w%]+)+", first) and not first[0].isdigit():
        return [f"column {number} {name}" for number, name in enumerate(first.split("\t"), 1)]
    keys = re.findall(r'(?:^| )([a-z][\w.]*)=|^([a-z][\w.]*): |"([a-z]\w*)":', text, re.MULTILINE)
    return sorted({"key " + "".join(key) for key in keys})


mount = Path(sys.argv[1])
for path in sorted(mount.rglob("*")):
    print(path.relative_to(mount))
    for name in names_in(path):
        print(path.relative_to(mount), name)
