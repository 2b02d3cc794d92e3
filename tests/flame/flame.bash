# Shared by the tests of the flame graph and the diff.

# boxes_of SVG [VIEW]: see boxes.py.
boxes_of() {
	/usr/bin/python3 -S "$TESTS/flame/boxes.py" "$@"
}

# heading_of SVG: its lines.
heading_of() {
	grep -oP '^<text class="(title|totals|lacks)"[^>]*>\K[^<]*' "$1"
}

# folded_capture OUT [EVENT] <<'END': a sample for each line, which is "THREAD;FUNCTION;... WEIGHT".
# The program is $PROGRAM, and has its functions in the order in which they first come. $LOST more samples were lost.
folded_capture() {
	FOLDED=$(cat) EVENT=${2:-cycles} PROGRAM=${PROGRAM:-/opt/app} build_capture "$1" <<'PY'
import os
from builder import profile
c.event(os.environ["EVENT"], sample_type=profile.WITH_CHAINS)
lines = [line.rpartition(" ") for line in os.environ["FOLDED"].splitlines()]
if os.environ.get("LOST"):
    c.lost(100, int(os.environ["LOST"]))
stacks = [(names.split(";"), int(weight)) for names, _, weight in lines]
app = profile.Program(c, os.environ["PROGRAM"], dict.fromkeys(name for names, _ in stacks for name in names[1:]))
for pid, (names, weight) in enumerate(stacks, 1):
    c.comm(pid, pid, names[0], time=1)
    profile.sample(c, pid, 1 + pid, app.map(pid, 0x1000).chain(*names[1:]), period=weight)
PY
}

# two_builds: base.data and now.data, of a program that has another name and layout in each.
two_builds() {
	PROGRAM=/opt/app-1 folded_capture base.data <<'END'
app-1;main;steady 50
app-1;main;removed 30
app-1;main;grew 20
END
	PROGRAM=/opt/app-2 folded_capture now.data <<'END'
app-2;main;added 40
app-2;main;grew 110
app-2;main;steady 50
END
}
