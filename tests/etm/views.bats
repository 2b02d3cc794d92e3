#!/usr/bin/env bats
# The files under etm/ beside ranges and branches, and reading them at an offset.

load ../helpers
load etm

setup_file() {
	run_programs
}

@test "the profiles count the ranges and the taken branches" {
	trace_program walk
	mount_perffs perf.data
	python3 - >expected.txt <<'PY'
import collections, re
def tally(view, pattern):
    pairs = re.findall(pattern, open(f"expected.{view}").read())
    return sorted(collections.Counter((int(a, 16), int(b, 16)) for a, b in pairs).items())
ranges = tally("ranges", r"start=(\w+) end=(\w+)")
branches = tally("branches", r"from=(\w+) to=(\w+) kind=(?!exception)")
print(*(f"F {a:x} {b:x} {count}" for (a, b), count in ranges), sep="\n")
ends = collections.Counter(int(end, 16) for end in re.findall(r"end=(\w+)", open("expected.ranges").read()))
for (source, _), count in branches:
    ends[source] -= count
print(*(f"F {end:x} {end + 4:x} {count}" for end, count in sorted(ends.items()) if count), sep="\n")
print(*(f"B {a:x} {b:x} {count} 0" for (a, b), count in branches), sep="\n")
print(len(ranges), *(f"{a - 0x400000:x}-{b - 0x400000:x}:{count}" for (a, b), count in ranges), 0, sep="\n")
PY
	grep -hv ^f "$MNT/etm/profile/bolt" <(sed '/^0$/q' "$MNT/etm/profile/autofdo") | assert_same expected.txt -
	assert_equal "$(awk -F : '/->/ { sum += $2 } END { print sum }' "$MNT/etm/profile/autofdo")" \
		"$(grep -vc kind=exception expected.branches)"
	assert_line "$MNT/etm/profile/autofdo" "// $PROGRAMS/walk"
}

@test "branch lists need no binary, and hold every atom" {
	trace_program walk 'sync_period=1e9'
	mount_perffs perf.data
	cp "$MNT/etm/cpu0/branch-lists" with-binary
	assert_equal "$(field atoms with-binary | tr -d ' ')" "$(field atoms "$MNT/etm/cpu0/dump/packets" | tr -d ' ')"
	assert_equal "$(grep -cvE "^addr=0x[0-9a-f]+ tid=7 atoms=[EN]+ file=$PROGRAMS/walk$" with-binary)" 0
	sed 's,/walk,/gone,g' perf.data >gone.data
	mount_perffs gone.data
	assert_same <(sed 's,/walk$,/gone,' with-binary) "$MNT/etm/cpu0/branch-lists"
}

@test "any offset reads the same from a fresh mount" {
	trace_program walk 'return_stack=True, sync_period=300'
	local file size
	for file in branches ranges branch-lists dump/packets dump/elements dump/frames; do
		"$PERFFS" cat perf.data "etm/cpu0/$file" >whole
		size=$(wc -c <whole)
		mount_perffs perf.data
		assert_same <(tail -c $((size / 3)) whole) <(tail -c $((size / 3)) "$MNT/etm/cpu0/$file")
		assert_equal "$(stat -c %s "$MNT/etm/cpu0/$file")" "$size"
	done
}

@test "a trace whose marks go to a temporary file reads the same" {
	build_trace perf.data <<'PY'
unit = Encoder(ete=True)
recorder = Recorder(c, [unit])
recorder.process(8, a64)
recorder.process(7, walk)
for _ in range(8000):
    recorder.stretch(unit.run(a64.instructions[:3], 8).restart(), flags=UNFORMATTED)
recorder.stretch(unit.run(walk.instructions, 7).restart(), flags=UNFORMATTED)
expect(unit)
PY
	mount_perffs perf.data
	assert_flow cpu0
	assert_opencsd_agrees cpu0
	TMPDIR=/nonexistent assert_refusal 1 'temporary file' "$PERFFS" cat perf.data etm/cpu0/ranges
}

@test "config, frames and packets spell out what is recorded" {
	build_trace perf.data <<'PY'
recorder = Recorder(c, [Encoder(2, timing=True)])
packets = "01090104 04 850201400000000000b007000000 03810164 11 9503 f9 061d 90 71 8132 0005"
recorder.stretch(frames([(0x14, ASYNC + bytes.fromhex(packets))]), cpu=2)
PY
	mount_perffs perf.data
	assert_line "$MNT/etm/cpu2/config" 'cpu: 2' 'protocol: etmv4' 'trace_id: 0x14' 'header_version: 1' 'bytes: 47' \
		'decoder: replay' 'thread_from: context_id' 'trcconfigr: 0x850' 'trcidr2: 0x20001088'
	assert_line "$MNT/etm/cpu2/dump/frames" 'aux_offset=0x30 frame=32000105000000000000000000000002 id=0x14 data=320005'
	assert_text "$MNT/etm/cpu2/dump/packets" <<'END'
offset=0x0 packet=async bytes=000000000000000000000080
offset=0xc packet=trace-info bytes=01090104
offset=0x10 packet=trace-on bytes=04
offset=0x11 packet=address bytes=850201400000000000b007000000 addr=0x400208 el=0 bits=64 secure=0 context_id=7
offset=0x1f packet=timestamp bytes=03810164 timestamp=129 cycles=100
offset=0x23 packet=cycle-count bytes=11 cycles=5
offset=0x24 packet=address bytes=9503 addr=0x40020c
offset=0x26 packet=atoms bytes=f9 atoms=ENN
offset=0x27 packet=exception bytes=061d exception=irq
offset=0x29 packet=exception-address bytes=90 addr=0x40020c
offset=0x2a packet=event bytes=71 events=0x1
offset=0x2b packet=context bytes=8132 el=2 bits=64 secure=0 context_id=7
offset=0x2d packet=overflow bytes=0005
END
}

@test "ETE's unknown address enters the history as 0, and instrumentation is a packet" {
	build_trace perf.data <<'PY'
unit = Encoder(ete=True)
unit.registers = lambda: [*Encoder(ete=True).registers()[:-1], 0x47735a13]
packets = "010100 9a02014000 060170 91 063170 9503 09010807060504030201 f7"
Recorder(c, [unit]).stretch(ASYNC + bytes.fromhex(packets), flags=UNFORMATTED)
PY
	mount_perffs perf.data
	assert_text <(tail -n +3 "$MNT/etm/cpu0/dump/packets" | cut -d ' ' -f 2,4) <<'END'
packet=address addr=0x400208
packet=reset
packet=address addr=0x400208
packet=transaction-failure
packet=address addr=0xc
packet=instrumentation
packet=atoms atoms=E
END
}
