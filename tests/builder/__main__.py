"""python3 -m builder OUT [ARG...] < SCRIPT

Runs SCRIPT with the builder's names, an empty Capture `c`, OUT and ARGS, then writes `c` to OUT.
A script may replace `c`, or call c.write(OUT) itself in order to use the records' offsets.
"""

import hashlib
import os
import sys
from pathlib import Path

import builder


def keep_as_seed(path):
    """Small captures are where scripts/fuzz starts."""
    folder = os.environ.get("PERFFS_SEEDS")
    if folder and path.is_file() and path.stat().st_size <= 32768:
        data = path.read_bytes()
        Path(folder, hashlib.sha1(data).hexdigest()).write_bytes(data)


def main():
    out = sys.argv[1]
    names = {name: getattr(builder, name) for name in builder.__all__}
    names.update(c=builder.Capture(), OUT=out, ARGS=sys.argv[2:])
    exec(compile(sys.stdin.read(), "<capture script>", "exec"), names)
    if not names["c"].written:
        names["c"].write(out)
    keep_as_seed(Path(out))


main()
