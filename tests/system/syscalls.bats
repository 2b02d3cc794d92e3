#!/usr/bin/env bats
# syscalls/, and the counts of perf stat.

load ../helpers
load system

# mount_calls [ARCH] <<'PY': with raw_syscalls:*.
mount_calls() {
	mount_system < <(echo "c.arch('${1:-x86_64}'); s.trace('sys_enter', 'sys_exit')" && cat)
}

# assert_calls <<'END': each line of calls.txt, from the call's name up to its arguments.
assert_calls() {
	assert_prints sed -E 's/.* syscall=//; s/ trace\..*//' "$MNT/syscalls/calls.txt"
}

paired() {
	mount_calls <<'PY'
c.comm(7, 7, "app", time=1)
s.enter(100, 7, 0, 3), s.enter(110, 8, 257, cpu=1), s.leave(115, 8, 257, -2, cpu=1)
s.enter(120, 8, 257, cpu=1), s.leave(150, 8, 257, 4, cpu=1), s.leave(400, 7, 0, 12, cpu=1)
PY
	assert_text "$MNT/syscalls/calls.txt" <<'END'
time=100 cpu=0 pid=7 tid=7 comm=app syscall=read duration=300 result=12 trace.id=0 trace.args=3
time=110 cpu=1 pid=8 tid=8 syscall=openat duration=5 result=-2 error=ENOENT trace.id=257 trace.args=0
time=120 cpu=1 pid=8 tid=8 syscall=openat duration=30 result=4 trace.id=257 trace.args=0
END
	assert_text "$MNT/syscalls/summary" <<<$'syscall\tcalls\terrors\ttotal\tmax\nread\t1\t0\t300\t300\nopenat\t2\t1\t35\t30'
	assert_no_problems
}

@test "each entry is paired with its thread's exit" {
	in_both_orders paired
}

@test "names are those of the capture's architecture" {
	local pair
	for pair in x86_64:uname aarch64:read armv7l:dup2 i686:dup2 riscv64:read vax:syscall_63; do
		mount_calls "${pair%:*}" <<<'s.enter(1, 7, 63), s.leave(2, 7, 63)'
		assert_calls <<<"${pair#*:} duration=1 result=0"
	done
}

@test "a 32-bit process and its children have their own table" {
	mount_calls <<'PY'
s.enter(10, 7, 59), c.comm(7, 7, "old", exec=True, time=11), c.mmap2(7, 7, 0xf7f00000, 0x2000, 0, "[vdso]", time=12), s.leave(20, 7, 11)
s.enter(30, 7, 2), c.fork(8, 7, 8, 7, time=31), s.leave(40, 7, 2, 8), s.leave(41, 8, 2, 0)
s.enter(50, 8, 3), s.leave(60, 8, 3)
PY
	assert_calls <<'END'
execve duration=10 result=0
fork duration=10 result=8
read duration=10 result=0
END
}

@test "an exec from another thread returns in the main one" {
	mount_calls <<'PY'
s.pids[8] = 7
s.enter(5, 7, 202), s.enter(10, 8, 59), c.exit(7, 1, 7, 1, time=11), c.comm(7, 7, "new", exec=True, time=12), s.leave(20, 7, 59)
PY
	assert_calls <<<$'futex missing=exit\nexecve duration=10 result=0'
	assert_no_problems
}

@test "a call that lacks an end has no time" {
	mount_calls <<'PY'
s.leave(10, 7, 7, -4)
s.enter(20, 7, 231), c.exit(7, 1, 7, 1, time=25)
s.enter(30, 8, 0)
PY
	assert_calls <<'END'
poll result=-4 error=EINTR missing=entry
exit_group missing=exit
read missing=exit
END
	assert_table "$MNT/syscalls/summary" <<<$'exit_group 1 - - -\npoll 1 1 - -\nread 1 - - -'
	assert_causes <<<'calls that are not timed, as their exit is not in the capture: 1'
}

@test "a restarted call is one call and no error, and sigreturn never fails" {
	mount_calls <<'PY'
s.enter(10, 7, 35), s.leave(30, 7, 35, -516), s.enter(100, 7, 219), s.leave(180, 7, 219)
s.enter(200, 7, 0), s.leave(210, 7, 0, -512), s.enter(220, 7, 15), s.leave(221, 7, -1, -4)
PY
	assert_calls <<'END'
nanosleep duration=20 result=-516 interrupted=ERESTART_RESTARTBLOCK
nanosleep duration=80 result=0 restarted=1
read duration=10 result=-512 interrupted=ERESTARTSYS
rt_sigreturn duration=1 result=-4
END
	assert_table "$MNT/syscalls/summary" <<<$'nanosleep 1 0 100 80\nread 1 0 10 10\nrt_sigreturn 1 0 1 1'
}

@test "an entry is not paired with an exit after lost records" {
	mount_calls <<<'s.enter(10, 7, 0), c.lost(100, 2, time=90), s.leave(90, 7, 0, 5)'
	assert_calls <<<$'read missing=exit\nread result=5 missing=entry'
	assert_match "$MNT/problems" 'area=syscall .*span lost records: 1"$'
}

@test "the tracepoints of single calls serve too, and name what libseccomp cannot" {
	mount_system <<'PY'
c.arch("x86_64")
s.trace("sys_enter_newuname", "sys_exit_newuname", "sys_enter_novel", "sys_exit_novel")
s.call("sys_enter_newuname", 10, 7, 63, 0), s.call("sys_exit_newuname", 15, 7, 63, -14)
s.call("sys_enter_novel", 20, 7, 9999, 0), s.call("sys_exit_novel", 21, 7, 9999, 0)
PY
	assert_calls <<<$'uname duration=5 result=-14 error=EFAULT\nnovel duration=1 result=0'
}

@test "a call that both kinds of tracepoint tell of counts once" {
	mount_calls <<'PY'
s.trace("sys_enter_read", "sys_exit_read")
s.enter(10, 7, 0), s.call("sys_enter_read", 11, 7, 0, 0), s.leave(20, 7, 0), s.call("sys_exit_read", 21, 7, 0, 0)
PY
	assert_table "$MNT/syscalls/summary" <<<'read 1 0 10 10'
}

@test "a recorded program has the calls that it made" {
	need_tracepoints
	record_program perf.data napper -e raw_syscalls:sys_enter,raw_syscalls:sys_exit
	mount_perffs perf.data
	assert_equal "$(cell "$MNT/syscalls/summary" syscall clock_nanosleep calls)" 21
	(($(cell "$MNT/syscalls/summary" syscall clock_nanosleep max) >= 200000000))
	assert_match "$MNT/syscalls/calls.txt" ' syscall=chdir duration=[0-9]+ result=-2 error=ENOENT '
}

@test "a count sums the last reading of each CPU and thread" {
	mount_system <<'PY'
c.event("cycles", sample_period=0), c.event("task-clock", type=1, config=1, sample_period=0), c.event("unread", sample_period=0)
c.event_update(200, unit="msec"), c.event_update(200, scale=1e-6)
c.stat(100, 0, 0, 5, 10, 10), c.stat_round(0, 10)
c.stat(100, 0, 0, 7, 20, 20), c.stat(100, 1, 0, 30, 20, 10), c.stat(100, 1, 1, 0, 0, 0)
c.stat(200, 0, 0, 12122752, 9, 9)
PY
	assert_text "$MNT/events/cycles/count" <<<$'value: 37\nenabled: 40\nrunning: 30\nunit: events\nestimate: 67'
	assert_text "$MNT/events/task-clock/count" <<<$'value: 12.122752\nenabled: 9\nrunning: 9\nunit: msec\nraw: 12122752'
	[[ ! -e $MNT/events/unread/count ]]
}

@test "a tracepoint that was recorded twice tells of each call once" {
	mount_system <<'PY'
c.arch("x86_64"), s.trace("sys_enter_read", "sys_exit_read")
first = s.events["sys_enter_read"]
again = c.event("again", type=2, config=first.config, sample_type=SAMPLE_TYPE)
for s.events["sys_enter_read"] in first, again:
    s.call("sys_enter_read", 10, 7, 0, 0)
s.call("sys_exit_read", 30, 7, 0, 0)
PY
	assert_table "$MNT/syscalls/summary" <<<'read 1 0 20 20'
}

@test "in a recording of some CPUs, no call is timed, as its thread may have made others elsewhere" {
	mount_system <<'PY'
c.arch("x86_64"), s.trace("sys_enter", "sys_exit")
c.nrcpus(2, 2), c.id_index([(100, 0, 0, -1)])
s.enter(10, 7, 0), s.leave(900, 7, 0)
PY
	assert_table "$MNT/syscalls/summary" <<<'read 1 0 - -'
	assert_causes <<<'calls that are not timed, as only some CPUs were recorded (leave out -C): 1'
}
