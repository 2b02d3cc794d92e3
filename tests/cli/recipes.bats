#!/usr/bin/env bats
# The commands of docs/recipes.md, as they stand there.

load ../helpers

recipe() {
	run_documented recipes.md "$1"
}

mount_as_mnt() {
	mount_perffs "$@"
	ln -s "$MNT" mnt
}

@test "every block of commands has a test here, or beside the tool that it needs" {
	assert_equal "$(grep -c '^```sh' "$TESTS/../docs/recipes.md")" \
		"$(cat "$TESTS"/*/*.bats | grep -cE '^\s(\S+ )?(recipe|run_documented recipes.md) .##')"
}

@test "a moved binary is listed as missing" {
	record_program perf.data spin
	mv spin moved
	mount_as_mnt perf.data
	recipe '## Why is this' >listed
	assert_match listed "^missing	[1-9].*	$PWD/spin	"
}

@test "a killed recording is rescued for perf" {
	build_capture killed.data <<'PY'
c = Capture(killed=True)
c.event("cycles")
c.comm(7, 7, "survivor", time=1)
c.sample(pid=7, time=2, period=5)
PY
	recipe '## Rescue' >report
	assert_match report 'recorder was killed'
	assert_match report '100.00% +survivor'
}

@test "symbols come from a container's files" {
	record_program perf.data spin -g
	mkdir -p "rootfs$PWD"
	mv spin "rootfs$PWD"
	recipe '## Move a capture' >script
	assert_match script ' hot\+0x[0-9a-f]+ '
}

@test "one binary's ETM profiles are copied out" {
	mount_as_mnt "$TESTS/fixtures/demo-etm/perf.data" "symfs=$TESTS/fixtures/demo-etm"
	recipe '## Feed AutoFDO'
	assert_match walk.autofdo '^[0-9a-f]+-[0-9a-f]+:[0-9]+$'
	assert_match walk.bolt '^B [0-9a-f]+ [0-9a-f]+ [0-9]+ 0$'
}

@test "jq picks fields from the timeline" {
	build_capture perf.data <<'PY'
c.event("cycles")
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/opt/my app", time=3)
PY
	mount_as_mnt perf.data
	recipe '## Load samples' >rows
	assert_text rows <<<$'3\t7\t/opt/my app'
}

@test "the longest sleeps come first" {
	build_capture perf.data <<'PY'
from builder.system import System
s = System(c)
s.trace("sched_switch")
for time, prev, next in (10, 7, 8), (20, 8, 7), (900, 7, 8):
    s.switch(time, prev, next)
PY
	mount_as_mnt perf.data
	recipe '## Why is my program waiting' | tail -n 2 | cut -d ' ' -f 1,5 >sleeps
	assert_text sleeps <<<$'880 tid=8\n10 tid=7'
}

@test "slow system calls are picked out" {
	build_capture perf.data <<'PY'
from builder.system import System
c.arch("x86_64")
s = System(c)
s.trace("sys_enter", "sys_exit")
s.enter(10, 7, 0), s.leave(20, 7, 0), s.enter(30, 7, 74), s.leave(10 ** 7 + 30, 7, 74)
PY
	mount_as_mnt perf.data
	recipe '## Which system calls' >calls
	assert_equal "$(field syscall calls)" fsync
}
