#!/usr/bin/env bats
# Sound traces. What they must decode to comes from qemu's instruction log, by way of our own encoder.

load ../helpers
load etm

setup_file() {
	run_programs
}

# check_options PROGRAM OPTIONS...: each set of the encoder's options gives the truth, by both decoders.
check_options() {
	local program=$1 options
	shift
	for options in "$@"; do
		echo "options: $options"
		trace_program "$program" "$options"
		mount_perffs perf.data
		assert_flow cpu0
		assert_opencsd_agrees cpu0
		assert_no_problems
		cmp expected.bin "$MNT/etm/cpu0/trace.bin"
		unmount_perffs
	done
}

@test "an A64 program's branches and ranges are those that it ran" {
	check_options walk '' 'ete=True, vmid=True' 'sync_period=1e9' 'sync_period=90, late_address=True'
}

@test "every kind of A64 branch is followed" {
	check_options a64 '' 'waits=True'
	mount_perffs perf.data
	assert_match "$MNT/etm/cpu0/branches" " kind=return tid=7 file=$PROGRAMS/a64 symbol=signed$"
	assert_match "$MNT/etm/cpu0/ranges" " instructions=2 taken=1 tid=7 file=$PROGRAMS/a64 symbol=signed$"
}

@test "Armv9's compare-and-branch and its returns that sign the pc are branches, for both decoders" {
	cat >new.s <<'END'
	.global start
start:	.inst 0x75020040 // cbgt w0, #4, .+8
	nop
	.inst 0x5500001f // retaasppc .
	.inst 0xd65f0be1 // retaasppcr x1
	.inst 0x7423bf85 // cbbge w5, w3, start
END
	local q
	for q in False True; do
		build_trace perf.data $q <<'PY'
path = assemble("new", pathlib.Path("new.s").resolve(), A64)
unit = Encoder(ete=True, q=eval(ARGS[0]))
unit.context = bytes([0xb0, 7, 0, 0, 0])
offset, start, size = code_segment(path)
for address, atoms in ((0x1000, "EE"), (0x100c, "E"), (0x1010, "EN")):
    unit.put_address(address, False)
    unit.atoms = atoms
unit.put(b"")
recorder = Recorder(c, [unit])
recorder.map(7, Mapping(0x1000, 20, offset + size - 20, os.path.abspath(path)))
recorder.stretch(unit.data, flags=UNFORMATTED)
PY
		mount_perffs perf.data
		assert_text <(cut -d ' ' -f 1-3 "$MNT/etm/cpu0/branches") <<'END'
from=0x1000 to=0x1008 kind=jump
from=0x1008 to=0x100c kind=return
from=0x100c to=0x1010 kind=return
from=0x1010 to=0x1000 kind=jump
END
		assert_opencsd_agrees cpu0
	done
}

@test "A32 and T32 are followed, and the ways between them" {
	check_options arm '' 'sync_period=50' 'interrupts=0.02'
}

@test "exceptions split ranges, and are branches" {
	check_options walk 'interrupts=0.01'
	assert_match expected.branches 'kind=exception tid=7 exception=irq'
	assert_match expected.branches 'kind=exception tid=7 exception=call'
}

@test "return stacks, branch broadcast, timestamps and cycle counts change nothing" {
	check_options walk 'return_stack=True, sync_period=300, interrupts=0.01' 'broadcast=True' 'timing=True'
	check_options arm 'return_stack=True'
}

@test "ETE's source addresses stand for the branches that they skip" {
	local options
	for options in '' 'q=True'; do
		trace_program walk "ete=True, source_addresses=True, $options"
		mount_perffs perf.data
		assert_match "$MNT/etm/cpu0/dump/packets" packet=source-address
		assert_flow cpu0
	done
}

@test "units that speculate or may use Q packets are decoded by OpenCSD, across chunks" {
	local options
	for options in 'speculation=True, sync_period=500, interrupts=0.002, timing=True' 'q=True, sync_period=700, late_address=True'; do
		trace_program walk "$options"
		mount_perffs perf.data
		assert_line "$MNT/etm/cpu0/config" 'decoder: opencsd'
		assert_flow cpu0
		assert_no_problems
		cp "$MNT/etm/profile/autofdo" fallback.autofdo
	done
	trace_program walk
	mount_perffs perf.data
	assert_same fallback.autofdo "$MNT/etm/profile/autofdo"
}

@test "with a broken OpenCSD, the files that need it say so, and the others are whole" {
	local file
	mkdir broken
	touch broken/libopencsd_c_api.so.1
	trace_program walk
	LD_LIBRARY_PATH=$PWD/broken mount_perffs perf.data
	assert_flow cpu0
	run -1 cat "$MNT/etm/cpu0/dump/elements"
	unmount_perffs

	trace_program walk q=True
	for file in cpu0/{branches,ranges,dump/elements} profile/autofdo; do
		LD_LIBRARY_PATH=$PWD/broken run -1 "$PERFFS" cat perf.data "etm/$file"
		[[ $output == *'cannot load OpenCSD ('*broken/libopencsd_c_api.so.1* ]]
	done
}

@test "a Q packet gives a range where the code has one way to go, and otherwise a gap" {
	build_trace perf.data <<'PY'
unit = Encoder(q=True).run(a64.instructions[:3], 7)
first, ran = a64.instructions[0], a64.instructions
for count in (2, 9):
    unit.trace_on(first)
    unit.put(bytes([0xac, count]))
    unit.put_address(ran[count].address, False)
recorder = Recorder(c, [unit])
recorder.process(7, a64)
recorder.stretch(frames([(unit.trace_id, unit.run(ran[:3], 7).data)]))
PY
	mount_perffs perf.data
	assert_equal "$(cut -d ' ' -f 1 "$MNT/etm/cpu0/ranges" | sed 's/start=.*/range/' | xargs)" 'range range gap=no-path range'
}

@test "on random code, the replay and OpenCSD agree, also once the cache of blocks overflows" {
	local isa
	for isa in a64 a32 t32; do
		build_trace perf.data $isa <<'PY'
pick = random.Random(ARGS[0])
path, addresses = random_program("random", ARGS[0], pick, 150_000 if ARGS[0] == "a64" else 20_000)
unit = Encoder()
unit.context = bytes([0xa0 | (ARGS[0] == "a64") << 4, 7, 0, 0, 0])
for address in addresses:
    unit.put_address(address, ARGS[0] == "t32")
    unit.atoms = "".join(pick.choices("EN", k=2))
unit.put(b"")
recorder = Recorder(c, [unit])
offset, start, size = code_segment(path)
recorder.map(7, Mapping(start, size, offset, path))
recorder.stretch(unit.data, flags=UNFORMATTED)
PY
		mount_perffs perf.data
		assert_opencsd_agrees cpu0
		assert_equal "$(awk -F : '/^[0-9a-f]+-[0-9a-f]+:/ { sum += $2 } END { print sum }' "$MNT/etm/profile/autofdo")" \
			"$(grep -c ^start "$MNT/etm/cpu0/ranges")"
	done
}

@test "the demo's trace decodes whole" {
	mount_perffs "$TESTS/fixtures/demo-etm/perf.data" "symfs=$TESTS/fixtures/demo-etm"
	assert_match "$MNT/etm/cpu0/branches" 'kind=call tid=7 file=/opt/demo/walk symbol=sort$'
	assert_no_match "$MNT/etm/cpu0/branches" '(^| )gap='
	assert_opencsd_agrees cpu0
}

@test "perf finds the same branches" {
	local program
	for program in walk arm linked; do
		trace_program "$program"
		mount_perffs perf.data
		assert_perf_agrees cpu0
	done
}

@test "a program is followed through its loader and into a shared library" {
	check_options linked ''
	mount_perffs perf.data
	assert_match "$MNT/etm/cpu0/branches" "file=$PROGRAMS/libsort.so symbol=sort$"
	assert_equal "$(cd "$MNT/etm/profile/by-binary" && echo *.bolt)" 'ld-linux-aarch64.so.1.bolt libsort.so.bolt linked.bolt'
	assert_match "$MNT/etm/profile/autofdo" '^// The tools take one binary at a time'
	# Only the branches differ: by-binary/ has the targets of indirect ones.
	assert_same <(tail -n +2 "$MNT/etm/profile/autofdo" | grep -vE -e '->|^[0-9]+$') \
		<(cd "$MNT/etm/profile/by-binary" && grep -hvE -e '->|^[0-9]+$' libsort.so.autofdo linked.autofdo ld-linux*.autofdo)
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
