#!/usr/bin/env bats
# flamegraph.svg as a document.

load ../helpers
load ../profile/profile
load flame

@test "a flame graph has a box for each call path, as wide as its weight" {
	shop_capture perf.data
	mount_perffs perf.data
	boxes_of "$MNT/events/cycles/flamegraph.svg" >boxes
	assert_text boxes <<'END'
0 0 200 thread all
1 0 190 thread shop
2 0 190 user main
3 0 160 user parse
4 140 20 kernel do_syscall
5 140 20 kernel vfs_read
3 160 30 user walk
4 160 30 user walk
5 160 30 user walk
1 190 10 thread worker
2 190 10 unknown [unknown]
3 190 10 user serve
4 190 10 unknown [lib.so]
END
	assert_equal "$(grep -oE '(https?:|href|url\(|@import)[^"]*' "$MNT/events/cycles/flamegraph.svg" | sort -u | xargs)" \
		"http://www.w3.org/1999/xhtml http://www.w3.org/2000/svg"
}

@test "a flame graph keeps its widest boxes, and says how many it left out" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
names = [f"f{n}" for n in range(200)]
app = profile.Program(c, "/app", names).map(7, 0x1000)
for n in range(24000):
    profile.sample(c, 7, 2, app.chain(names[n // 200], names[n % 200]), period=1 + n * 7919 % 24000)
profile.sample(c, 7, 2, app.chain(*["f199"] * 1000), period=10 ** 6)
PY
	mount_perffs perf.data
	boxes_of "$MNT/events/cycles/flamegraph.svg" >boxes
	assert_equal "$(wc -l <boxes)" 10001
	assert_equal "$(sort -n -k 3 boxes | awk 'NR == 1 { print $3 }')" $((24000 - (10000 - 1 - 120 - 399) + 1))
	assert_match "$MNT/events/cycles/flamegraph.svg" "; $((1 + 120 + 24000 + 1000 - 10000)) boxes are too narrow or too deep"
}

@test "a box that is too deep counts once, however many stacks pass through it" {
	for leaf in a b c; do
		echo "app;$(printf 'f;%.0s' {1..500})$leaf 1"
	done | folded_capture perf.data
	mount_perffs perf.data base=perf.data
	assert_equal "$(grep -oP 'data-left-out="\K\d+' "$MNT/events/cycles/flamegraph.svg" | xargs)" "$((1 + 500 + 3 - 400)) $((3 * 101))"
	assert_equal "$(grep -oP 'data-left-out="\K\d+' "$MNT/events/cycles/diff.svg" | xargs)" "$((500 + 3 - 400)) $((3 * 101))"
}

@test "of boxes that are equally wide, a flame graph keeps the callers" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid")
for pid in range(1, 12001):
    c.sample(ip=1, pid=pid)
PY
	mount_perffs perf.data
	boxes_of "$MNT/events/cycles/flamegraph.svg" >boxes
	assert_equal "$(wc -l <boxes)" 10001
	run ! grep -q unknown boxes
}

@test "the bottom-up view has each function that ran, and then its callers" {
	shop_capture perf.data
	mount_perffs perf.data
	assert_prints boxes_of "$MNT/events/cycles/flamegraph.svg" bottom-up <<'END'
0 0 200 thread all
1 0 10 unknown [lib.so]
2 0 10 user serve
3 0 10 unknown [unknown]
1 10 140 user parse
2 10 140 user main
1 150 20 kernel vfs_read
2 150 20 kernel do_syscall
3 150 20 user parse
4 150 20 user main
1 170 30 user walk
2 170 30 user walk
3 170 30 user walk
4 170 30 user main
END
}

@test "the bottom-up view has all of a function whose boxes are too narrow or too deep for the other" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
names = [f"f{n}" for n in range(150)]
app = profile.Program(c, "/app", [*names, "malloc"]).map(7, 0x1000)
for n in range(15000):
    profile.sample(c, 7, 2, app.chain(names[n // 150], names[n % 150], "malloc"))
profile.sample(c, 7, 2, app.chain(*["f0"] * 500, "malloc"), period=5)
PY
	mount_perffs perf.data
	boxes_of "$MNT/events/cycles/flamegraph.svg" bottom-up >boxes
	assert_equal "$(grep '^1 ' boxes)" "1 0 15005 user malloc"
	assert_equal "$(wc -l <boxes)" 10001
}

@test "an inlined function is shaded in both views" {
	compile_program inlined_square
	build_capture perf.data <<'PY'
from builder.symbols import *
begin(c)
hit(c, Elf("inlined_square").map(c).at("area"))
PY
	mount_perffs perf.data
	boxes_of "$MNT/profile/flamegraph.svg" >boxes
	assert_line boxes '2 0 1 user area' '3 0 1 user,inlined square'
	boxes_of "$MNT/profile/flamegraph.svg" bottom-up >boxes
	assert_line boxes '1 0 1 user,inlined square' '2 0 1 user area'
}

@test "the heading has the filters, the total in its unit, and what the profile lacks" {
	build_capture whole.data <<'PY'
from builder import profile
from builder.sample import CONTEXT_USER_DEFERRED
c.event("cpu-clock", sample_type=profile.WITH_CHAINS)
c.lost(100, 12)
c.sample(ip=1, pid=7, time=1, period=10 ** 6, callchain=[CONTEXT_USER_DEFERRED, 1])
for time in range(2, 6):
    profile.sample(c, 7, time, [0x1000], period=500000)
PY
	mount_perffs whole.data
	assert_prints heading_of "$MNT/where/pid=7/cpu!=3/events/cpu-clock/flamegraph.svg" <<END
cpu-clock where pid=7 and cpu!=3
3 ms in 5 samples
70.59% of the capture's samples were lost
20.00% of the stacks are [truncated] because the deferred user part of a call chain never came; \
if records were lost, record with a larger -m
END
	local offsets
	offsets=$(field offset "$MNT/records/sample.txt")
	head -c $((${offsets##* } + 16)) whole.data >cut.data
	mount_perffs cut.data
	heading_of "$MNT/profile/flamegraph.svg" >heading
	assert_match heading "^[0-9.]+% of the capture's records are damaged or cut off$"
}

@test "markup in a name stays text" {
	odd_capture perf.data
	mount_perffs perf.data
	boxes_of "$MNT"/events/*/flamegraph.svg >boxes
	assert_line boxes '1 1 3 thread </text><script>' '5 1 3 user \"quoted\" ]]> &amp\x3b'
}
