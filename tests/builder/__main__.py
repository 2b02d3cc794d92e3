"""python3 -m builder OUT [ARG...] < SCRIPT

Runs SCRIPT with the builder's names, an empty Capture `c`, OUT and ARGS, then writes `c` to OUT.
A script may replace `c`, or call c.write(OUT) itself in order to use the records' offsets.
"""

import sys

import builder


def main():
    out = sys.argv[1]
    names = {name: getattr(builder, name) for name in builder.__all__}
    names.update(c=builder.Capture(), OUT=out, ARGS=sys.argv[2:])
    exec(compile(sys.stdin.read(), "<capture script>", "exec"), names)
    if not names["c"].written:
        names["c"].write(out)


main()
