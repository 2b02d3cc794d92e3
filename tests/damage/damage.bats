#!/usr/bin/env bats
# Every view, under a cap on memory and time, of a capture and its files with seeded damage. See trials.py.
# DAMAGE_SEEDS=1000 makes a campaign of it, which needs a larger BATS_TEST_TIMEOUT.

load ../helpers

# survives SCENE [PROGRAM...]: a scene of scenes.py, which needs these programs.
survives() {
	local scene=$1 program memory=400000000
	for program in "${@:2}"; do
		command -v "$program" >/dev/null || skip "$program is not installed"
	done
	! is_sanitized || memory=unlimited
	new_mountpoint
	PERF_BUILDID_DIR=$PWD/id-cache PYTHONPATH=$TESTS /usr/bin/python3 -SB "$TESTS/damage/trials.py" \
		"$PERFFS" "$scene" "$MNT" "${DAMAGE_SEEDS:-6}" "$memory" 3>&-
}

need_x86_64() {
	[[ $(uname -m) == x86_64 ]] || skip "needs an x86-64 compiler"
}

@test "a capture with stack dumps and branches, and its base" {
	need_x86_64
	survives dumps
}

@test "a capture of the scheduler and of system calls, and its base" {
	survives system
}

@test "the same from a big-endian machine, compressed and in pipe form" {
	survives piped
}

@test "a capture of counters, counts and switches, and its base" {
	survives counters
}

@test "tracepoints that print by their formats" {
	survives printed
}

@test "a program with DWARF and .eh_frame" {
	need_x86_64
	survives program
}

@test "a C++ program with compressed DWARF and .debug_frame" {
	need_x86_64
	survives compressed clang++
}

@test "a stripped program, its debug file and its dwz file" {
	need_x86_64
	survives separate dwz
}

@test "split DWARF" {
	need_x86_64
	survives split
}

@test "MiniDebugInfo" {
	need_x86_64
	survives mini_debug_info xz
}

@test "Go's table of functions" {
	need_x86_64
	survives go
}

@test "an Arm program with .ARM.exidx" {
	survives arm arm-linux-gnueabihf-gcc
}

@test "an arm64 program with only .debug_frame" {
	survives arm64 aarch64-linux-gnu-gcc
}

@test "a jitdump and a perf map" {
	survives jit
}

@test "a kallsyms and a module" {
	survives kernel
}
