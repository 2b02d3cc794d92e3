#!/usr/bin/env bats
# AutoFDO and BOLT themselves read our profiles. What they must find comes from qemu's instruction log.

load ../helpers
load ../etm/etm
load consumers

setup_file() {
	need_arm_tools
	export PROGRAMS=$BATS_FILE_TMPDIR
	cd "$PROGRAMS" || return
	build_capture unused <<'PY'
import pickle
from builder.etm_program import A64, Execution, assemble, compile_walk
flags = ["-gdwarf-4", "-Wl,--emit-relocs"]
compile_walk("libsort.so", "-shared", "-fPIC", "-DLIBRARY", *flags)
executions = {
    "walk": Execution(compile_walk("walk", "-static", *flags)),
    "linked": Execution(compile_walk("linked", "-DLINKED", "-DROUNDS=2", "-L.", "-lsort", "-Wl,-rpath,$ORIGIN", *flags)),
    "loop": Execution(assemble("loop", "call_then_loop.s", A64)),
}
with open("executions", "wb") as file:
    pickle.dump(executions, file)
PY
}

# from_trace PROGRAM: mounts its trace, and sets $PROFILES.
from_trace() {
	trace_program "$1"
	mount_perffs perf.data
	PROFILES=$MNT/etm/profile/by-binary
}

# steps PROGRAM BINARY: how often it went from one instruction to the next, as `FUNCTION OFFSET FUNCTION OFFSET COUNT`.
steps() {
	build_trace unused "$@" <<'PY'
import collections, itertools, re
program = globals()[ARGS[0]]
mapping = next(mapping for mapping in program.mappings if mapping.path.endswith("/" + ARGS[1]))
offset, address, _ = code_segment(mapping.path)
bias = mapping.start - mapping.offset + offset - address
places = {int(start, 16) + bias + at: f"{name} {at:x}"
          for start, size, name in re.findall(r"^(\w+) (\w+) [tT] (\w+)$", output_of(A64 + "nm", "-S", mapping.path), re.M)
          for at in range(0, int(size, 16), 4)}
name = lambda instruction: places.get(instruction.address, "[unknown] 0")
pairs = list(itertools.pairwise(program.instructions))
for file, chosen in (("steps", pairs), ("jumps", [pair for pair in pairs if pair[0].kind == "jump" and pair[0].address in places])):
    counts = collections.Counter(f"{name(a)} {name(b)}" for a, b in chosen)
    pathlib.Path(file).write_text("".join(f"{step} {count}\n" for step, count in counts.items()))
PY
}

# assert_bolt_is_right PROGRAM BINARY: each edge that BOLT finds has its true count, and it finds both ways of each jump.
assert_bolt_is_right() {
	need_consumer perf2bolt
	perf2bolt --pa -p "$PROFILES/$2.bolt" -o fdata "$PROGRAMS/$2" >log
	assert_match log 'traces mismatching disassembled function contents: 0 '
	awk '{ gsub("/1", ""); print $2, $3, $5, $6, $8 }' fdata | grep -v @PLT | sort >edges
	steps "$@"
	[[ -s jumps ]]
	sort -o steps steps
	sort -o jumps jumps
	assert_prints comm -13 steps edges </dev/null
	assert_prints comm -23 jumps edges </dev/null
}

# assert_autofdo_is_right: on walk, where two functions are only called through a pointer.
assert_autofdo_is_right() {
	need_consumer create_llvm_prof
	create_llvm_prof --profiler=text --profile="$PROFILES/walk.autofdo" --binary="$PROGRAMS/walk" --format=text --out=prof
	steps walk walk
	local function calls
	for function in smaller fewer_bits collatz partitions sort; do
		calls=$(awk -v name="$function" '$3 == name && $4 == "0" { sum += $5 } END { print sum }' steps)
		((calls > 0))
		grep -aqE "^$function:[1-9][0-9]*:$calls\$" prof || fail "$function was called $calls times:" "$(grep -av '^ ' prof)"
	done
}

@test "BOLT finds in a trace every branch that was taken, and every one that was not" {
	from_trace walk
	assert_bolt_is_right walk walk
}

@test "BOLT finds in a trace the calls that come from another binary" {
	from_trace linked
	assert_bolt_is_right linked libsort.so
	assert_line edges '[unknown] 0 sort 0 2'
	perf2bolt --pa -p "$PROFILES/linked.bolt" -o fdata "$PROGRAMS/linked"
	assert_match fdata '^0 \[unknown\] 0 1 fewer_bits/1 0 0 [1-9]'
}

@test "BOLT finds in a trace the way on from a call that ends a basic block" {
	from_trace loop
	need_consumer perf2bolt
	perf2bolt --pa -p "$PROFILES/loop.bolt" -o fdata "$PROGRAMS/loop"
	assert_line fdata '1 start 8 1 start c 0 5'
	grep -v ^f "$PROFILES/loop.bolt" >without-returns
	perf2bolt --pa -p without-returns -o fdata "$PROGRAMS/loop"
	assert_no_match fdata '^1 start 8 1 start c '
}

@test "AutoFDO counts in a trace the functions that are called through a pointer" {
	from_trace walk
	assert_autofdo_is_right
}
