#!/usr/bin/env bats
# Names for code that is made at run time.
# shellcheck disable=SC2030,SC2031 # Each test sets LEFT_IN_TMP for its own teardown.

load ../helpers
load symbols

teardown() {
	[[ -z ${STARTED-} ]] || kill -9 "$STARTED"
	[[ -z ${LEFT_IN_TMP-} ]] || rm -f "$LEFT_IN_TMP"
	common_teardown
}

# jit_capture [ARG...] <<'PY': perf.data, on the monotonic clock, with code at 0x8000 and a Jitdump `dump`.
jit_capture() {
	{
		echo 'from builder.runtimes import *; dump = Jitdump(PID); c.clock_data(1, 10**18, 0)'
		echo 'c.mmap2(PID, PID, 0x8000, 0x1000, 0x8000, "//anon", time=1)'
		cat
	} | symbols_capture perf.data "$@"
}

@test "the later line of a map wins, however many it covers" {
	jit_capture <<-'PY'
		lines = [f"{0x8000 + 16 * n:x} 10 old{n}" for n in range(50)] + ["8000 800 newer", "8020 10 newest"]
		Path(f"perf-{PID}.map").write_text("\n".join(lines))
		hit(c, *range(0x8008, 0x8408, 16))
	PY
	mount_perffs perf.data symfs=.
	printf '%s\n' 'newer 63' 'newest 1' | assert_functions
	assert_match "$MNT/problems" 'area=symbols cause="50 of 64 stacks .78.12%. have an address with several names'
}

@test "a function may have the name that unnamed code gets" {
	jit_capture <<-'PY'
		Path(f"perf-{PID}.map").write_text(f"8000 10 [perf-{PID}.map]\n")
		hit(c, 0x8000, 0x8100)
	PY
	mount_perffs perf.data symfs=.
	assert_match "$MNT/profile/script.txt" '8000 \[perf-[0-9]+\.map\]\+0x0 '
	assert_match "$MNT/profile/script.txt" '8100 \[unknown\] '
}

@test "a map in /tmp names nothing of another host, another boot or a later process" {
	local pid=$((5000000 + $$)) case
	LEFT_IN_TMP=/tmp/perf-$pid.map
	echo '8000 100 listed' >"$LEFT_IN_TMP"
	for case in 'pass:unverified' 'c.hostname("elsewhere"):stale' 'c.feature(36, c.string("another boot")):stale' \
		'c.clock_data(1, time.time_ns() + 10**11, 0):stale' 'c.clock_data(1, time.time_ns() - 10**11, 0):unverified'; do
		symbols_capture perf.data "$pid" "${case%:*}" <<-'PY'
			import time
			pid = int(ARGS[0])
			exec(ARGS[1])
			c.fork(pid, PID, pid, PID, time=1)
			c.mmap2(pid, pid, 0x8000, 0x1000, 0, "//anon", time=2)
			c.sample(ip=0x8010, pid=pid, tid=pid, time=3, period=1)
		PY
		mount_perffs perf.data
		assert_binary "$LEFT_IN_TMP" "${case#*:}" "$LEFT_IN_TMP"
	done
}

@test "a child has its own code until it runs another program" {
	jit_capture <<-'PY'
		Path(f"perf-{PID}.map").write_text("8000 10 parents\n")
		Path("perf-7.map").write_text("8000 10 childs\n")
		c.fork(7, PID, 7, PID, time=10)
		for pid in PID, 7:
		    c.sample(ip=0x8000, pid=pid, tid=pid, time=10**9, period=1)
		c.comm(7, 7, "other", exec=True, time=2 * 10**9)
	PY
	mount_perffs perf.data symfs=.
	assert_names parents childs
}

@test "a forked child has the code that its parent had listed, and its own" {
	jit_capture <<-'PY'
		Path(f"perf-{PID}.map").write_text("8000 10 shared\n8010 10 parents\n8020 10 before\n8020 10 after\n")
		Path("perf-7.map").write_text("8010 10 childs\n")
		dump.load(5, 0x8030, 16, "dumped_before")
		dump.load(15, 0x8030, 16, "dumped_after")
		dump.map(c)
		c.fork(7, PID, 7, PID, time=10)
		c.fork(8, 7, 8, 7, time=11)
		c.mmap2(8, 8, 0x8000, 0x1000, 0x8000, "//anon", time=12)
		c.fork(9, PID, 9, PID, time=13)
		c.comm(9, 9, "other", exec=True, time=14)
		c.mmap2(9, 9, 0x8000, 0x1000, 0x8000, "//anon", time=15)
		for pid in PID, 7, 8, 9:
		    for address in range(0x8000, 0x8040, 16):
		        c.sample(ip=address, pid=pid, tid=pid, time=20, period=1)
	PY
	mount_perffs perf.data symfs=.
	assert_names shared parents after dumped_after \
		shared childs '[unknown]' dumped_before \
		shared childs '[unknown]' dumped_before \
		'[unknown]' '[unknown]' '[unknown]' '[unknown]'
}

@test "code in a memfd has the names of its process's map, and Java's read as in the source" {
	jit_capture <<-'PY'
		c.mmap2(PID, PID, 0x20000, 0x1000, 0, "/memfd:code (deleted)", ino=5, flags=1)
		names = ["Ljava/lang/String;indexOf([[ILjava/util/List;Z)I", "Lshop/Cart;::total", "Lshop/Cart;<init>()V", "Load:f a;b", "La;f(Q)V"]
		Path(f"perf-{PID}.map").write_text("".join(f"{0x20000 + n:x} 1 {name}\n" for n, name in enumerate(names)))
		hit(c, *range(0x20000, 0x20005))
	PY
	mount_perffs perf.data symfs=.
	assert_names 'java.lang.String.indexOf(int[][], java.util.List, boolean)' shop.Cart.total 'shop.Cart.<init>()' 'Load:f a;b' 'La;f(Q)V'
}

@test "a running container's map is in its own /tmp, under its inner pid" {
	unshare -pfm true 2>/dev/null || skip "namespaces cannot be made here"
	unshare -pfm --kill-child sh -c 'mount -t tmpfs none /tmp && echo 8000 100 contained >/tmp/perf-1.map && exec sleep 100' 3>&- &
	STARTED=$!
	wait_until pgrep -x -P "$STARTED" sleep
	sleep 0.02
	symbols_capture perf.data "$(pgrep -P "$STARTED")" <<-'PY'
		pid = int(ARGS[0])
		c.mmap2(pid, pid, 0x8000, 0x1000, 0, "//anon")
		c.sample(ip=0x8010, pid=pid, tid=pid, time=3, period=1)
	PY
	mount_perffs perf.data
	assert_names contained
	# Then the process is younger than the capture, and has only taken over a pid.
	touch -d '-10 seconds' perf.data
	mount_perffs perf.data
	assert_names '[unknown]'
}

check_jitdump() {
	jit_capture <<-'PY'
		dump.load(10, 0x8000, 0x20, "first", index=1)
		dump.record(2, 11, bytes(40))
		dump.load(30, 0x8000, 0x10, "third", index=3)
		dump.load(20, 0x8000, 0x20, "second", index=2)
		dump.load(31, 0x8000, 0x20, "of_a_child", pid=7)
		dump.move(40, 0x8000, 0x8100, 0x10, index=3)
		dump.data += bytes(100)
		dump.map(c)
		for time, address in (5, 0x8000), (15, 0x8000), (25, 0x8000), (35, 0x8000), (36, 0x8010), (37, 0x8100), (45, 0x8100):
		    hit(c, address, time=time)
	PY
	mount_perffs perf.data
	assert_names '[unknown]' first second third second '[unknown]' third
	assert_binary jit-4194399.dump unverified jit-4194399.dump
	assert_no_problems
}

@test "a jitdump names code by time" {
	in_both_orders check_jitdump
}

@test "on another clock, a jitdump names only addresses that had one name, and problems says so" {
	local change
	for change in 'c.feature(29, None)' 'dump = Jitdump(PID, flags=1)'; do
		jit_capture "$change" <<-'PY'
			exec(ARGS[0])
			for time, address, name in (2000, 0x8000, "same"), (2001, 0x8000, "same"), (1, 0x8010, "one"), (2, 0x8010, "another"):
			    dump.load(time, address, 16, name)
			dump.map(c)
			hit(c, 0x8000, 0x8010)
		PY
		mount_perffs perf.data
		assert_names same '[unknown]'
		assert_match "$MNT/problems" 'area=symbols .*record with -k mono'
	done
}

@test "a damaged jitdump names what comes before the damage, and is a problem" {
	local case
	for case in 'dump.data[:-9]:whole:truncated.*at 0x76: a record needs' \
		'dump.data[:122] + bytes(4) + dump.data[126:]:whole:malformed.*cannot have 0 bytes' \
		'b"text" * 20:[unknown]:malformed.*no jitdump file'; do
		[[ $case =~ ^(.*):(whole|\[unknown\]):(.*)$ ]]
		local parts=("${BASH_REMATCH[@]}")
		jit_capture "${parts[1]}" <<-'PY'
			dump.load(1, 0x8000, 16, "whole")
			dump.load(2, 0x8010, 16, "broken")
			dump.data = eval(ARGS[0])
			dump.map(c)
			hit(c, 0x8000, 0x8010)
		PY
		mount_perffs perf.data
		assert_names "${parts[2]}" '[unknown]'
		assert_match "$MNT/problems" "kind=${parts[3]}"
	done
}

@test "anonymous memory that is mapped later does not hide what perf inject has mapped" {
	compile_program spin
	mv spin jitted-7-1.so
	symbols_capture perf.data <<-'PY'
		code = Elf("jitted-7-1.so").map(c, time=10, prot=0o100600, flags=1)
		c.mmap2(PID, PID, code.base, 1 << 20, 0, "//anon", time=20)
		hit(c, code.at("hot"), code.base + 0x80000, time=30)
	PY
	mount_perffs perf.data
	printf '%s\n' 'hot+0x0 (jitted-7-1.so)' '[unknown] (/tmp/perf-4194399.map)' | assert_frames
}

@test "node's functions are named from its map, from its jitdump, and after perf inject" {
	need node
	need_perf_record
	echo 'function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2); } fib(33); console.log(process.pid);' >fib.js
	local flag
	for flag in --perf-basic-prof --perf-prof; do
		rm -f "${LEFT_IN_TMP-}"
		LEFT_IN_TMP=/tmp/perf-$(perf record -q -N --no-bpf-event -k mono -e cpu-clock:u -o perf.data node "$flag" fib.js).map
		mount_perffs perf.data
		assert_folded '^node;[^;]*\*fib .*fib\.js'
		assert_no_problems
	done
	perf inject --jit -i perf.data -o injected.data
	mount_perffs injected.data
	assert_folded '^node;[^;]*\*fib .*fib\.js'
	assert_no_match "$MNT/profile/binaries" ^stale
}
