#!/usr/bin/env bats
# How recorders lay trace out: buffers, sinks, threads, mappings and forms of capture.

load ../helpers
load etm

setup_file() {
	run_programs
}

two_cpus() {
	build_trace perf.data "$@" <<'PY'
assert walk.mappings[0].start == a64.mappings[0].start
units = [Encoder(0), Encoder(3, sync_period=200)]
recorder = Recorder(c, units, version=int(ARGS[0]))
for unit, pid, program in ((units[0], 7, walk), (units[1], 8, a64)):
    recorder.process(pid, program)
    c.itrace_start(pid, pid, cpu=unit.cpu, time=recorder.tick())
    if ARGS[0] == "2":
        c.aux_output_hw_id(unit.trace_id, cpu=unit.cpu, time=recorder.tick())
units[0].run(walk.instructions, 7).run(a64.instructions, 8)
units[1].run(a64.instructions, 8).run(walk.instructions, 7).run(a64.instructions, 8)
recorder.stretch(frames(interleave(units, random.Random(1))), cpu=3, tid=8)
for unit in units:
    expect(unit, f"cpu{unit.cpu}")
    pathlib.Path(f"cpu{unit.cpu}.bin").write_bytes(unit.data)
PY
}

check_two_cpus() {
	local version cpu
	for version in 0 1 2; do
		two_cpus "$version"
		mount_perffs perf.data
		assert_equal "$(cd "$MNT/etm" && echo *)" 'cpu0 cpu3 profile'
		for cpu in cpu0 cpu3; do
			assert_flow $cpu $cpu
			cmp $cpu.bin "$MNT/etm/$cpu/trace.bin"
		done
		assert_opencsd_agrees cpu3
		assert_no_problems
	done
}

@test "two CPUs share a buffer, and two processes an address, under each header version" {
	in_both_orders check_two_cpus
}

@test "a trace ID may repeat across sinks" {
	build_trace perf.data <<'PY'
units = [Encoder(0).run(walk.instructions, 7), Encoder(1).run(a64.instructions, 8)]
recorder = Recorder(c, units, version=2)
recorder.process(7, walk)
recorder.process(8, a64)
for unit in units:
    c.aux_output_hw_id(1 << 56 | (0xabc + unit.cpu) << 8 | 1, cpu=unit.cpu, time=recorder.tick())
    recorder.stretch(frames([(1, unit.data)]), cpu=unit.cpu)
    expect(unit, f"cpu{unit.cpu}")
PY
	mount_perffs perf.data
	assert_flow cpu0 cpu0
	assert_flow cpu1 cpu1
	assert_line "$MNT/etm/cpu1/config" 'trace_id: 0x1' 'sink: 0xabd'
}

@test "per-thread buffers name their thread, and come in order of time" {
	build_trace perf.data <<'PY'
unit = Encoder(context_ids=False)
recorder = Recorder(c, [unit], per_thread=True)
recorder.process(7, walk)
recorder.process(8, a64)
for tid, program in ((8, a64), (7, walk), (8, a64)):
    recorder.stretch(frames([(unit.trace_id, unit.run(program.instructions, tid).restart())]), tid=tid)
expect(unit)
PY
	mount_perffs perf.data
	assert_flow cpu0
	assert_no_problems
}

@test "each stretch sees the mappings of its time, across exec, fork and exit" {
	build_trace perf.data <<'PY'
unit = Encoder(ete=True)
recorder = Recorder(c, [unit])
stretches = []
def ran(program, tid):
    stretches.append(unit.run(program.instructions, tid).restart())
    recorder.announce(len(stretches[-1]), flags=UNFORMATTED)
recorder.process(7, a64)
ran(a64, 7)
c.fork(8, 7, 8, 7, time=recorder.tick())
c.fork(7, 7, 9, 7, time=recorder.tick())
ran(a64, 9)
recorder.process(7, walk, exec=True)
ran(walk, 7)
c.exit(8, 7, 8, 7, time=recorder.tick())
ran(a64, 8)
recorder.payload(pad(b"".join(stretches)), 0)
expect(unit)
PY
	mount_perffs perf.data
	assert_flow cpu0
	assert_line "$MNT/etm/cpu0/config" 'stretches: 4'
}

@test "the kernel is followed through vmlinux, and a module through its object file" {
	build_trace perf.data <<'PY'
unit = Encoder()
recorder = Recorder(c, [unit])
kernel, module, text = 0xffff800012340000, 0xffff800000a00000, a64.instructions[0].address
c.mmap(-1, 0, kernel, 0x1000, kernel, "[kernel.kallsyms]_text", mode="kernel")
c.mmap(-1, 0, module, 0x1000, 0, "/lib/modules/little.ko", mode="kernel")
c.build_id(build_id(a64.path), "[kernel.kallsyms]", mode="kernel")
recorder.process(7, walk)
unit.run(a64.moved(kernel - text, "[kernel.kallsyms]"), 7, level=1)
unit.run(walk.instructions, 7)
unit.run(a64.moved(module - text, "[little]"), 7, level=1, as_handler=True)
recorder.stretch(frames([(unit.trace_id, unit.data)]))
expect(unit)
PY
	mkdir symfs
	cp "$PROGRAMS/a64.o" symfs/little.ko
	mount_perffs perf.data "vmlinux=$PROGRAMS/a64" symfs=symfs
	assert_flow cpu0
	assert_opencsd_agrees cpu0
	assert_line "$MNT/etm/profile/by-binary/_little_.autofdo" '0-4:1'
	mount_perffs perf.data symfs=symfs
	assert_match "$MNT/etm/cpu0/branches" '^gap=missing-binary addr=0xffff800012340000 tid=7 file=\[kernel.kallsyms\]$'
}

@test "what the TRBE driver pads its buffer with is no gap" {
	build_trace perf.data <<'PY'
unit = Encoder(ete=True)
recorder = Recorder(c, [unit])
recorder.process(7, a64)
buffer = b""
for lead in (0, 256, 0):
    data = b"\x70" * lead + unit.run(a64.instructions, 7).restart()
    c.aux(len(buffer), len(data), UNFORMATTED, cpu=0, time=recorder.tick())
    buffer += data.ljust(1024, b"\x70")
recorder.payload(buffer, 0)
expect(unit)
PY
	mount_perffs perf.data
	assert_flow cpu0
	assert_no_problems
}

@test "simpleperf's compressed payloads are expanded" {
	build_trace perf.data <<'PY'
from builder.zstd import Compressor
unit = Encoder(ete=True)
with c.compressed():
    recorder = Recorder(c, [unit])
    recorder.process(7, walk)
for _ in range(2):
    data = unit.run(walk.instructions, 7).restart()
    with c.compressed():
        start = recorder.announce(len(data), flags=UNFORMATTED)
    recorder.payload(Compressor().flush(pad(data)), start)
expect(unit)
PY
	mount_perffs perf.data
	assert_flow cpu0
	assert_no_problems
}

@test "a pipe, a snapshot, and payloads with no AUX record are decoded" {
	local form
	for form in pipe snapshot unannounced; do
		build_trace perf.data $form <<'PY'
c.form = "pipe" if ARGS[0] == "pipe" else "file"
unit = Encoder()
recorder = Recorder(c, [unit], snapshot=ARGS[0] == "snapshot")
recorder.process(7, a64)
for _ in range(2):
    data = frames([(unit.trace_id, unit.run(a64.instructions, 7).restart())])
    if ARGS[0] == "unannounced":
        recorder.payload(data, 0)
    else:
        recorder.stretch(data, flags=OVERWRITE * (ARGS[0] == "snapshot"))
expect(unit)
PY
		mount_perffs perf.data
		assert_flow cpu0
		assert_no_problems
	done
}

@test "other hardware trace is under aux/, by CPU or by thread" {
	build_capture perf.data <<'PY'
c.event("intel_pt//")
c.auxtrace_info(1)
c.auxtrace(b"first...", cpu=2)
c.auxtrace(b"12345678" * 262144, cpu=0)
c.auxtrace(b"second..", cpu=2)
c.auxtrace(b"thread..", cpu=-1, tid=9)
PY
	mount_perffs perf.data
	[[ ! -e $MNT/etm ]]
	assert_equal "$(cd "$MNT/aux" && echo *)" 'cpu0.bin cpu2.bin tid9.bin'
	assert_equal "$(cat "$MNT"/aux/{cpu2,tid9}.bin)" first...second..thread..
	cmp "$MNT/aux/cpu0.bin" <(yes 12345678 | head -n 262144 | tr -d '\n')
	assert_no_problems
}

@test "a capture without hardware trace has neither etm/ nor aux/" {
	mount_perffs "$DEMO"
	[[ ! -e $MNT/etm && ! -e $MNT/aux ]]
}
