#!/usr/bin/env bats
# Trace that cannot be followed says so, and decoding goes on after it.

load ../helpers
load etm

setup_file() {
	run_programs
}

# assert_ends_right LINES: so many of the last ranges are the true ones.
assert_ends_right() {
	assert_same <(tail -n "$1" expected.ranges) <(grep -v ^gap "$MNT/etm/cpu0/ranges" | tail -n "$1" | without_symbols)
}

@test "a missing or wrong binary is a gap, which a rename fills without remounting" {
	build_trace perf.data <<'PY'
unit = Encoder().run(walk.instructions, 7)
recorder = Recorder(c, [unit])
c.mmap2(7, 7, *walk.mappings[0][:3], "/gone/walk", build_id=build_id(walk.path))
recorder.stretch(frames([(unit.trace_id, unit.data)]))
expect(unit)
PY
	mount_perffs perf.data
	assert_match "$MNT/etm/cpu0/branches" '^gap=missing-binary addr=0x400[0-9a-f]+ tid=7 file=/gone/walk$'
	assert_match "$MNT/etm/profile/autofdo" '^// gap=missing-binary count=[0-9]+ file=/gone/walk$'
	echo "/gone/walk -> $PROGRAMS/a64" >>"$MNT/filenames"
	assert_match "$MNT/etm/cpu0/ranges" "^gap=wrong-binary .* file=$PROGRAMS/a64$"
	assert_no_match "$MNT/etm/cpu0/ranges" ^start=
	assert_no_match "$MNT/etm/cpu0/dump/elements" element=range
	echo "$PROGRAMS/a64 -> $PROGRAMS/walk" >>"$MNT/filenames"
	assert_flow cpu0
}

@test "code for another machine is not used, even with no build ID to tell" {
	build_trace perf.data <<'PY'
unit = Encoder().run(a64.instructions, 7, is_64_bit=False)
recorder = Recorder(c, [unit])
c.mmap2(7, 7, *a64.mappings[0])
recorder.stretch(frames([(unit.trace_id, unit.data)]))
PY
	mount_perffs perf.data
	assert_equal "$(gaps "$MNT/etm/cpu0/ranges" | tr ' ' '\n' | sort -u)" wrong-binary
	assert_no_match "$MNT/etm/cpu0/ranges" ^start=
}

@test "the program is picked up again after a missing library" {
	build_trace perf.data <<'PY'
unit = Encoder().run(linked.instructions, 7)
recorder = Recorder(c, [unit])
for mapping in linked.mappings:
    if "ld-linux" not in mapping.path:
        c.mmap2(7, 7, *mapping[:3], mapping.path.replace("libsort", "gone"))
recorder.stretch(frames([(unit.trace_id, unit.data)]))
expect(unit)
PY
	mount_perffs perf.data
	assert_equal "$(gaps "$MNT/etm/cpu0/ranges" | tr ' ' '\n' | sort -u | xargs)" 'missing-binary unmapped'
	assert_same <(grep 'linked$' expected.ranges) <(grep -v ^gap "$MNT/etm/cpu0/ranges" | without_symbols)
	assert_opencsd_agrees cpu0
}

@test "garbage is a gap, and decoding resumes at the next synchronisation point" {
	build_trace perf.data <<'PY'
unit = Encoder(sync_period=500).run(walk.instructions, 7)
recorder = Recorder(c, [unit])
recorder.process(7, walk)
unit.data[1200:1300] = b"\x84" * 100
recorder.stretch(frames([(unit.trace_id, b"junk" * 9 + unit.data)]))
expect(unit)
PY
	mount_perffs perf.data
	local view
	for view in branches ranges branch-lists dump/elements; do
		assert_equal "$(gaps "$MNT/etm/cpu0/$view")" 'no-sync bad-packet'
	done
	assert_same <(head -n 1000 expected.ranges) <(sed -n 2,1001p "$MNT/etm/cpu0/ranges" | without_symbols)
	assert_ends_right "$(sed '1,/^gap=bad/d' "$MNT/etm/cpu0/ranges" | wc -l)"
	(($(wc -l <expected.ranges) - $(wc -l <"$MNT/etm/cpu0/ranges") < 1500))
	assert_match "$MNT/problems" 'kind=malformed area=etm subject=cpu0 cause="bad packets: 1, the first at 0x4d'
}

@test "zeros in place of trace are a gap, even right before a synchronisation point" {
	build_trace perf.data <<'PY'
unit = Encoder(ete=True)
recorder = Recorder(c, [unit])
recorder.process(7, a64)
recorder.stretch(bytes(40).join(unit.run(a64.instructions, 7).restart() for _ in range(2)) + bytes(5), flags=UNFORMATTED)
expect(unit)
PY
	mount_perffs perf.data
	assert_equal "$(gaps "$MNT/etm/cpu0/ranges")" bad-packet
	assert_same expected.ranges <(grep -v ^gap "$MNT/etm/cpu0/ranges" | without_symbols)
}

@test "lost, overwritten, truncated and overflowed trace each leave a gap" {
	build_trace perf.data <<'PY'
unit = Encoder()
recorder = Recorder(c, [unit])
recorder.process(7, a64)
def traced(more=b""):
    return frames([(unit.trace_id, unit.run(a64.instructions, 7).restart() + more)])
recorder.stretch(traced(), flags=TRUNCATED)
recorder.announce(4096)
recorder.stretch(traced(OVERFLOW + b"\xff\xff"))
recorder.stretch(traced() + BARRIER + traced(b"\x9d\x01\x02"))
recorder.stretch(traced())
expect(unit)
PY
	mount_perffs perf.data
	assert_equal "$(gaps "$MNT/etm/cpu0/ranges")" 'truncated lost overflow lost truncated'
	assert_equal "$(gaps "$MNT/etm/cpu0/branch-lists")" 'truncated lost overflow lost truncated'
	assert_same expected.ranges <(grep -v ^gap "$MNT/etm/cpu0/ranges" | without_symbols)
	assert_match "$MNT/problems" 'kind=missing area=etm subject=cpu0 cause=".* lacks: 2, of at least 4096 bytes'
	assert_match "$MNT/problems" 'kind=truncated area=etm subject=cpu0 cause=".* cut short: 1"'
	assert_match "$MNT/problems" 'overflows of the trace unit: 1,'
}

@test "a TRBE buffer that filled, which its AUX record calls a collision, leaves a gap" {
	build_trace perf.data <<'PY'
unit = Encoder(ete=True)
recorder = Recorder(c, [unit])
recorder.process(7, a64)
for flags in (COLLISION, 0):
    recorder.stretch(unit.run(a64.instructions, 7).restart(), flags=UNFORMATTED | flags)
PY
	mount_perffs perf.data
	assert_equal "$(gaps "$MNT/etm/cpu0/ranges")" truncated
	assert_match "$MNT/problems" 'cut short: 1"'
}

@test "frames that never name their source are a problem, unless they are empty" {
	build_trace perf.data <<'PY'
recorder = Recorder(c, [Encoder()])
recorder.stretch(bytes(64))
recorder.stretch(b"\xf6\xf7" * 32)
PY
	mount_perffs perf.data
	assert_text <(grep -o 'cause=.*' "$MNT/problems") <<<'cause="60 bytes of trace have no ID"'
}

@test "an exception that the code cannot have reached is a gap, for both decoders" {
	local q
	for q in False True; do
		build_trace perf.data $q <<'PY'
unit = Encoder(q=eval(ARGS[0])).run(a64.instructions[:1] + a64.instructions[-1:], 7)
recorder = Recorder(c, [unit])
recorder.process(7, a64)
recorder.stretch(frames([(unit.trace_id, unit.data)]))
PY
		mount_perffs perf.data
		assert_equal "$(cut -d ' ' -f 1 "$MNT/etm/cpu0/ranges")" gap=inconsistent
	done
}

@test "ETMv3, PTM and data tracing give their bytes and a problem" {
	build_trace perf.data <<'PY'
units = [Encoder(cpu) for cpu in range(3)]
units[0].registers = lambda: [0, 0x10, 0, 0x410cf250]
units[1].registers = lambda: [0, 0x12, 0, 0x411cf312]
units[2].registers = lambda: [0x10006, *Encoder(2).registers()[1:]]
Recorder(c, units).stretch(frames([(0x10, b"old"), (0x12, b"program flow"), (0x14, b"data"), (0x33, b"stray")]))
PY
	mount_perffs perf.data
	assert_equal "$(cd "$MNT/etm" && echo * cpu0/*)" 'cpu0 cpu1 cpu2 cpu0/config cpu0/dump cpu0/trace.bin'
	assert_equal "$(cat "$MNT"/etm/cpu?/trace.bin)" 'oldprogram flowdata'
	assert_match "$MNT/problems" 'kind=unsupported area=etm subject=cpu0 cause="the ETMv3 protocol is not decoded'
	assert_match "$MNT/problems" 'subject=cpu1 cause="the PTM protocol'
	assert_match "$MNT/problems" 'subject=cpu2 cause="tracing of loads, stores or data'
	assert_match "$MNT/problems" '5 bytes of trace have IDs that no CPU has, such as 0x33'
}

@test "under a header that cannot be read, the trace is in aux/" {
	build_trace perf.data <<'PY'
Recorder(c, [Encoder()], version=3).stretch(b"sixteen bytes...")
PY
	mount_perffs perf.data
	[[ ! -e $MNT/etm ]]
	assert_equal "$(cat "$MNT/aux/cpu0.bin")" 'sixteen bytes...'
	assert_match "$MNT/problems" 'kind=unsupported area=etm cause="the ETM header has the unknown version 3"'
}

@test "random damage never makes a view fail, hang or print" {
	build_trace perf.data "${ETM_SEED:-1}" "${ETM_ROUNDS:-40}" <<'PY'
pick = random.Random(ARGS[0])
options = [{}, dict(ete=True, source_addresses=True, timing=True), dict(return_stack=True), dict(speculation=True, timing=True),
           dict(q=True), dict(ete=True, speculation=True, q=True, return_stack=True)]
units = [Encoder(cpu, sync_period=60, interrupts=0.01, **more) for cpu, more in enumerate(options)]
recorder = Recorder(c, units)
recorder.process(7, walk)
recorder.process(8, arm)
for unit in units:
    sound = unit.run(walk.instructions[:3000], 7).run(arm.instructions, 8, False).restart()
    for _ in range(int(ARGS[1])):
        data = bytearray(sound)
        for _ in range(len(data) // 40):
            data[pick.randrange(len(data))] = pick.choice([pick.randrange(256), pick.randrange(0x2d, 0x40), pick.randrange(0xa0, 0xba)])
        recorder.stretch(data[:pick.randrange(len(data))], cpu=unit.cpu, flags=UNFORMATTED)
recorder.stretch(pick.randbytes(20000))
PY
	local paths=(problems etm/profile/{autofdo,bolt} etm/cpu{0..5}/{branches,ranges,branch-lists,dump/{packets,elements}})
	timeout 120 "$PERFFS" cat perf.data "${paths[@]}" >first 2>errors
	assert_text errors </dev/null
	assert_match first '^gap=bad-packet'
	mount_perffs perf.data
	(cd "$MNT" && cat "${paths[@]}") | cmp - first
}
