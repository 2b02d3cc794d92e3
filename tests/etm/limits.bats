#!/usr/bin/env bats
# A small trace cannot ask for much memory.

load ../helpers
load etm

# These captures give too much text to be of use to the fuzzer.
unset PERFFS_SEEDS

setup_file() {
	run_programs
}

export MEMORY_CAP=100000000

@test "lines that repeat a long symbol are not held all at once" {
	local name
	name=$(printf 'n%.0s' {1..8000})
	printf '.global start\n.type %s, %%function\nstart: nop\n%s: b .\n.size %s, 4\n' "$name"{,,} >loop.s
	build_trace perf.data <<'PY'
path = os.path.abspath(assemble("loop", pathlib.Path("loop.s").resolve(), A64))
offset, start, size = code_segment(path)
unit = Encoder()
unit.context = bytes([0xb0, 7, 0, 0, 0])
unit.put_address(start + size - 4, False)
recorder = Recorder(c, [unit])
recorder.map(7, Mapping(start, size, offset, path))
recorder.stretch(unit.data + bytes([ATOM_PACKETS["E" * 24]]) * 1100, flags=UNFORMATTED)
PY
	assert_equal "$(capped cat perf.data etm/cpu0/{branches,ranges} | grep -cF " symbol=$name")" $((2 * 24 * 1100))
}

@test "nor are those that repeat a long file name" {
	local q
	for q in False True; do
		build_trace perf.data $q <<'PY'
unit = Encoder(q=eval(ARGS[0]))
unit.context = bytes([0xb0, 7, 0, 0, 0])
recorder = Recorder(c, [unit])
for address in (0x1000, 0x2000):
    c.mmap2(7, 7, address, 0x1000, 0, f"/{address}" + "n" * 60000)
    unit.put_address(address, False)
recorder.stretch(unit.data + b"\x91\xf7" * 2500, flags=UNFORMATTED)
PY
		assert_equal "$(capped cat perf.data etm/cpu0/{ranges,branch-lists} | wc -l)" 5000
	done
}

@test "a piece that is cut into several chunks for its names loses no line and repeats none" {
	local options
	for options in '' 'speculation=True, sync_period=500'; do
		build_trace perf.data "$options" <<'PY'
name = walk.path.replace("/walk", "/" * 1500 + "walk")
unit = eval(f"Encoder(interrupts=0.002, {ARGS[0]})").run(walk.moved(0, name), 7)
recorder = Recorder(c, [unit])
recorder.map(7, walk.mappings[0]._replace(path=name))
recorder.stretch(frames([(unit.trace_id, unit.data)]))
expect(unit)
PY
		mount_perffs perf.data
		assert_flow cpu0
		assert_opencsd_agrees cpu0
		assert_equal "$(field atoms "$MNT/etm/cpu0/branch-lists" | tr -d ' ')" "$(field atoms "$MNT/etm/cpu0/dump/packets" | tr -d ' ')"
	done
}

@test "compressed barriers cannot cut a trace into endless stretches" {
	build_trace perf.data <<'PY'
from builder.zstd import Compressor
with c.compressed():
    recorder = Recorder(c, [Encoder()])
recorder.payload(Compressor().flush(BARRIER * 2_000_000), 0)
PY
	capped cat perf.data problems >text
	assert_match text 'kind=unsupported area=etm cause="the frames hold more than the limit of [0-9]+ stretches'
}
