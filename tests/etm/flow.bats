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
		cp -f "$MNT/etm/profile/autofdo" fallback.autofdo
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
