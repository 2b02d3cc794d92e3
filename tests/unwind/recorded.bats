#!/usr/bin/env bats
# Stack dumps that perf records here, of programs without frame pointers.

load ../helpers

# record_callers [PERF_OPTION...]
record_callers() {
	[[ -e unwind_callers ]] || compile_callers
	record_program perf.data unwind_callers -F 1000 --call-graph dwarf,16384 "$@"
}

compile_callers() {
	compile_program unwind_callers -O2 -fomit-frame-pointer -fno-optimize-sibling-calls -pthread "$@"
}

# all_with PART WHOLE: some stacks match the first pattern, and all of those match the second.
all_with() {
	grep -E -- "$1" "$MNT"/events/*/folded >part || fail "no stack has '$1'" || return
	! grep -vE -- "$2" part
}

@test "callers are found through libc, a signal, the vdso, generated code and a thread" {
	record_callers
	mount_perffs perf.data inlines=off
	all_with ';compare;spin ' ';_start;.*;main;.*;compare;spin '
	all_with ';handler;spin ' ';_start;.*;main;interrupted;.*;handler;spin '
	all_with 'clock_gettime.*;' ';_start;.*;main;read_clock;'
	all_with ';worker;spin ' '^[^;]*;[^;]*;[^;]*;worker;spin '
	[[ $(uname -m) != x86_64 ]] || all_with ';run_generated_code;.*spin ' ';main;run_generated_code;[^;]*;spin '
}

@test "the kernel's part of a stack stays on top" {
	perf record -q -N -B -e cpu-clock:k -o - true >/dev/null 2>&1 || skip "perf cannot sample the kernel here"
	record_callers -e cpu-clock
	mount_perffs perf.data inlines=off
	assert_match "$MNT/events/cpu-clock/folded" ';main;enter_kernel;syscall;[^;]*;[^;]'
}

@test "a dump that is too short gives a marked stack, and problems says what to do" {
	record_callers
	mount_perffs perf.data inlines=off
	all_with ';deep;spin ' '^unwind_callers;\[truncated\];(deep;){15,17}spin '
	assert_match "$MNT/problems" 'kind=truncated area=stack subject=cpu-clock:u .*%.*too short.*--call-graph dwarf,'
}

@test "a stack stops at a binary that is missing, and goes on once it is supplied" {
	record_callers
	mkdir elsewhere
	mv unwind_callers elsewhere
	mount_perffs perf.data
	all_with '\[unwind_callers\]' '^[^;]*;\[truncated\];\[unwind_callers\][; ]'
	assert_match "$MNT/problems" 'kind=missing area=stack .*%.*symfs='
	mount_perffs perf.data symfs=elsewhere inlines=off
	all_with ';compare;spin ' ';main;.*;compare;spin '
}

@test "a table is found in a separate debug file" {
	compile_callers -fno-asynchronous-unwind-tables
	objcopy --only-keep-debug --compress-debug-sections unwind_callers callers.debug
	objcopy --strip-all --add-gnu-debuglink=callers.debug unwind_callers
	record_callers
	mount_perffs perf.data inlines=off
	all_with ';compare;spin ' ';_start;.*;main;.*;compare;spin '
}

@test "every stack of Python is perf's, or goes further" {
	need_perf_record
	perf version --build-options | grep -qE 'unwind: \[ on' || skip "this perf cannot unwind"
	perf record -q -N --no-bpf-event -e cpu-clock:u -F 2000 --call-graph dwarf -o perf.data /usr/bin/python3 -c '
import json, zlib
for _ in range(40): zlib.compress(json.dumps([{"n": n} for n in range(2000)], indent=1).encode())'
	perf script -i perf.data --no-inline --max-stack 1000 -F tid,ip >perf.txt
	mount_perffs perf.data inlines=off
	/usr/bin/python3 - perf.txt "$MNT/profile/script.txt" <<'PY'
import sys

def stacks(path):
    samples = open(path).read().strip().split("\n\n")
    return [[int(line.split()[0], 16) for line in sample.splitlines()[1:]
             if "[truncated]" not in line and "f" * 16 not in line] for sample in samples]

theirs, ours = map(stacks, sys.argv[1:])
assert len(theirs) == len(ours) > 50
# perf prints a caller's address less one.
agree = sum(len(a) <= len(b) and all(y - x in (0, 1) for x, y in zip(a, b)) for a, b in zip(theirs, ours))
assert agree >= 0.99 * len(ours), (agree, len(ours))
PY
}

@test "Go's stacks end where its runtime starts them, also without its tables" {
	command -v go >/dev/null || skip "go is not installed"
	cat >count.go <<'END'
package main

var sink int

//go:noinline
func spin() {
	for i := 0; i < 300000000; i++ {
		sink += i
	}
}

func main() { spin() }
END
	local flags
	for flags in '' '-s -w'; do
		GOCACHE=$PWD/cache go build -ldflags="$flags" -o count count.go
		record_program perf.data count -F 1000 --call-graph dwarf
		mount_perffs perf.data inlines=off
		all_with ';main.spin ' '^count;runtime.goexit[^;]*;runtime.main;main.main;main.spin '
	done
}
