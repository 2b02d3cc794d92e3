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

# from_branch_stacks PROGRAM: the same, with samples whose stacks hold each branch and each range once.
from_branch_stacks() {
	build_trace perf.data "$1" <<'PY'
import itertools
from builder.sample import branch
program = globals()[ARGS[0]]
c.event("cycles", sample_type="ip tid time period branch_stack", branch_sample_type="user any")
c.arch("aarch64")
for mapping in program.mappings:
    c.mmap2(7, 7, mapping.start, mapping.size, mapping.offset, mapping.path, time=1)
taken = [(a.address, b.address) for a, b in itertools.pairwise(program.instructions)
         if a.kind in ("jump", "call", "return") and not (a.conditional and b.address == a.address + 4)]
resumed = program.instructions[0].address
for first in range(0, len(taken), 31):
    # The oldest entry is the kernel's return from the last sample's interrupt.
    entries = [(0, resumed), *taken[first:first + 31]]
    resumed = entries[-1][1]
    c.sample(pid=7, ip=resumed, time=2 + first, period=1, branch_stack=[branch(*entry) for entry in reversed(entries)])
PY
	mount_perffs perf.data
	PROFILES=$MNT/events/cycles/lbr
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

@test "BOLT finds the same in branch stacks" {
	from_branch_stacks walk
	assert_bolt_is_right walk walk
	from_branch_stacks linked
	assert_bolt_is_right linked libsort.so
	assert_line edges '[unknown] 0 sort 0 2'
}

@test "AutoFDO finds the same in branch stacks" {
	from_branch_stacks walk
	assert_autofdo_is_right
}

@test "the recipe makes an optimised program that still runs" {
	need_consumer perf2bolt
	need_consumer create_llvm_prof
	from_branch_stacks walk
	ln -s "$MNT" mnt
	cp "$PROGRAMS/walk" .
	recipe '## Optimise a program' >log
	assert_match log '8 out of 8 functions in the binary .* have non-empty execution profile'
	assert_match log 'basic block reordering modified layout of [1-9]'
	qemu-aarch64 walk.optimised >maps
	assert_match maps walk.optimised
	assert_match walk.prof '^collatz:[1-9]'
}
