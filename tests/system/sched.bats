#!/usr/bin/env bats
# sched/threads and sched/runs.txt.

load ../helpers
load system

system_wide() {
	mount_system <<'PY'
s.trace("sched_switch", "sched_wakeup", "sched_waking")
c.comm(7, 7, "server", time=1)
s.switch(100, 0, 7, "R")
s.wake(150, 8, by=7)
s.wake(155, 8, by=0, name="sched_wakeup")
s.switch(200, 7, 8, "R+")
s.switch(230, 8, 7, "D")
s.wake(1000, 8, by=7, flags=IN_INTERRUPT)
s.switch(1005, 0, 8, "R", cpu=1)
s.switch(1100, 8, 0, "X", tid=-1, cpu=1)
PY
	assert_line "$MNT/sched/threads" $'pid\ttid\tcomm\tswitches\trunning\twaiting\tsleeping\tmax_wait'
	assert_table "$MNT/sched/threads" <<'END'
8 8 t8 2 125 55 770 50
7 7 server 1 100 30 0 30
END
	assert_text "$MNT/sched/runs.txt" <<'END'
time=200 cpu=0 pid=7 tid=7 comm=server running=100 state=R
time=230 cpu=0 pid=8 tid=8 comm=t8 waker=7 waker_comm=server waiting=50 running=30 state=D sleeping=770
time=1100 cpu=1 pid=8 tid=8 comm=t8 waker=interrupt waiting=5 running=95 state=X
time=1100 cpu=0 pid=7 tid=7 comm=server waiting=30
END
	assert_causes <<<'intervals that are left out, as their end is not in the capture: 1'
}

@test "a system-wide recording splits time into running, waiting and sleeping" {
	in_both_orders system_wide
}

@test "a wakeup that overtakes the switch leaves no sleep, unless another follows" {
	mount_system <<'PY'
s.trace("sched_switch", "sched_waking")
s.switch(100, 0, 7, "R")
s.wake(190, 7, by=8, cpu=1), s.switch(200, 7, 0), s.switch(210, 0, 7, "R")
s.wake(250, 7, by=8, cpu=1), s.switch(300, 7, 0), s.wake(400, 7, by=9, cpu=1), s.switch(420, 0, 7, "R")
s.switch(500, 7, 0, "Z")
PY
	assert_equal "$(field sleeping "$MNT/sched/runs.txt")" "0 100"
	assert_equal "$(field waiting "$MNT/sched/runs.txt")" "10 20"
	assert_equal "$(field waker "$MNT/sched/runs.txt")" "8 9"
}

@test "switch records alone give the times from a command's exec to its exit" {
	mount_system <<'PY'
c.event("cycles")
c.comm(7, 7, "app", exec=True, time=100)
c.switch(out=True, preempt=True, pid=7, time=200), c.switch(pid=7, time=205)
c.switch(out=True, pid=7, time=300), c.switch(pid=7, time=1300)
c.exit(7, 1, 7, 1, time=1310)
PY
	assert_text "$MNT/sched/runs.txt" <<'END'
time=200 pid=7 tid=7 comm=app running=100 state=R
time=300 pid=7 tid=7 comm=app waiting=5 running=95 sleeping=1000
time=1310 pid=7 tid=7 comm=app running=10 state=X
END
	assert_table "$MNT/sched/threads" <<<'7 7 app 2 205 5 1000 5'
	assert_no_problems
}

@test "a switch that both a tracepoint and a record tell of counts once" {
	mount_system <<'PY'
s.trace("sched_switch")
for time, prev, next in (100, 8, 7), (200, 7, 8), (500, 8, 7), (600, 7, 8):
    s.switch(time, prev, next)
    c.switch_cpu_wide(next, next, out=True, pid=prev, time=time + 1)
    c.switch_cpu_wide(prev, prev, pid=next, time=time + 2)
PY
	assert_table "$MNT/sched/threads" <<'END'
8 8 t8 2 300 - 200 -
7 7 t7 2 200 - 300 -
END
}

@test "in a PID namespace, the kernel's numbers are matched with the recorded ones" {
	mount_system <<'PY'
s.trace("sched_switch", "sched_waking")
s.switch(100, 5007, 4000, tid=7), c.switch(out=True, pid=7, time=101)
s.wake(300, 5007, by=8, kernel_tid=5008), c.switch(pid=7, time=350)
c.exit(7, 1, 7, 1, time=400)
PY
	assert_table "$MNT/sched/threads" <<<'7 7 t5007 1 50 50 200 50'
}

@test "without the switches back in, no time is made up" {
	local setup
	for setup in 's.trace("sched_switch", enable_on_exec=1)' 's.trace("sched_switch"); c.thread_map([(7, "app")])' \
		's.trace("sched_switch", freq=1)'; do
		mount_system <<PY
$setup
s.switch(100, 7, 8), s.switch(200, 8, 7), s.switch(300, 7, 9)
PY
		assert_table "$MNT/sched/threads" <<<$'7 7 t7 2 - - - -\n8 8 t8 1 - - - -'
		assert_match "$MNT/problems" 'record with --switch-events\): 3"$'
	done
}

@test "a recording of some CPUs measures only the runs" {
	mount_system <<'PY'
s.trace("sched_switch")
c.nrcpus(2, 2), c.id_index([(100, 0, 0, -1)])
s.switch(100, 0, 7, "R"), s.switch(200, 7, 0), s.switch(900, 0, 7, "R"), s.switch(950, 7, 0, "X")
PY
	assert_table "$MNT/sched/threads" <<<'7 7 t7 2 150 - - -'
	assert_causes <<<'intervals that are left out, as only some CPUs were recorded: 1'
}

@test "an interval during which another CPU lost records is left out, though the loss is told later" {
	mount_system <<'PY'
s.trace("sched_switch")
s.switch(100, 0, 7, "R"), s.switch(200, 7, 0), s.switch(400, 0, 7, "R")
s.switch(600, 7, 0), s.switch(700, 0, 7, "R"), s.switch(705, 7, 0, "X")
s.switch(250, 9, 0, "X", cpu=1), c.lost(100, 2, time=450, cpu=1)
PY
	assert_line "$MNT/sched/threads" $'7\t7\tt7\t3\t105\t\t100\t'
	assert_match "$MNT/problems" 'area=sched .*span lost records: 2"$'
}

@test "a tid that is used again is another thread" {
	mount_system <<'PY'
s.trace("sched_switch", "sched_wakeup_new")
c.comm(7, 7, "first", time=1), c.comm(5, 5, "second", time=1)
s.switch(100, 0, 7, "R"), c.exit(7, 1, 7, 1, time=190), s.switch(200, 7, 0, "X")
c.fork(7, 5, 7, 5, time=300), s.wake(310, 7, by=5, name="sched_wakeup_new")
s.switch(330, 0, 7, "R"), s.switch(340, 7, 0, "X")
PY
	assert_table "$MNT/sched/threads" <<<$'7 7 first 1 100 - - -\n7 7 second 1 10 20 - 20'
}

@test "a capture with no switches has no sched/" {
	mount_perffs "$DEMO"
	[[ ! -e $MNT/sched && ! -e $MNT/syscalls ]]
}

@test "many switches add up, in little memory, to what perf sched timehist says" {
	command -v perf >/dev/null || skip "perf is not installed"
	PYTHONPATH=$TESTS PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -S -m builder.system perf.data 30
	MEMORY_CAP=60000000 capped cat perf.data sched/threads >threads
	perf sched timehist -f -s -i perf.data 2>/dev/null |
		sed -nE 's/^ *t([0-9]+)\[.*\] +-1 +([0-9]+) +([0-9.]+) .*/\1 \2 \3/p' | sort >expected
	assert_equal "$(wc -l <expected)" 64
	awk 'NR > 1 { printf "%d %d %d.%03d\n", $2, $4, $5 / 1e6, $5 / 1e3 % 1e3 }' threads | sort | assert_text expected
}

@test "a sleep across many other switches is put in its own line" {
	mount_system <<'PY'
c.event("cycles", sample_type="tid time")
c.switch(out=True, pid=7, time=1)
c.raw(b"".join(c.pack("IHHIIQ", 14, 1 << 13, 24, 8, 8, time) + c.pack("IHHIIQ", 14, 0, 24, 8, 8, time + 1) for time in range(2, 300000, 2)))
c.switch(pid=7, time=400001)
PY
	assert_equal "$(head -n 1 "$MNT/sched/runs.txt")" "time=1 pid=7 tid=7 sleeping=400000"
	assert_table "$MNT/sched/threads" <<<$'8 8 - 149999 149998 - 149999 -\n7 7 - 1 - - 400000 -'
}

@test "a recorded program sleeps as long as it asked to" {
	record_program perf.data napper --switch-events
	mount_perffs perf.data
	local sleeping
	sleeping=$(cell "$MNT/sched/threads" comm napper sleeping)
	((sleeping >= 200000000))
	(($(cell "$MNT/sched/threads" comm napper running) < sleeping))
}

@test "whatever order events come in, the runs are in time order and add up to the table" {
	mount_system <<'PY'
import random
r = random.Random(3)
c.arch("x86_64"), s.trace("sched_switch", "sched_waking", "sys_enter", "sys_exit")
for _ in range(4000):
    time, cpu, a, b = r.randrange(1, 10 ** 5), r.randrange(3), r.randrange(-1, 9), r.randrange(-1, 9)
    r.choices([
        lambda: s.switch(time, a, b, r.choice([*STATES]), tid=r.choice([a, a, b]), cpu=cpu),
        lambda: c.switch_cpu_wide(b, b, out=r.getrandbits(1), pid=a, time=time, cpu=cpu),
        lambda: s.wake(time, a, b, cpu=cpu),
        lambda: s.enter(time, a, r.choice([0, 59, 219, -1]), cpu=cpu),
        lambda: s.leave(time, a, r.choice([0, 59, 219, -1]), r.choice([0, -2, -512, -1 << 63]), cpu=cpu),
        lambda: r.choice([c.fork, c.exit])(a, b, a, b, time=time, cpu=cpu),
        lambda: c.comm(a, a, "new", exec=True, time=time, cpu=cpu),
    ], [9, 5, 5, 5, 5, 1, 1])[0]()
PY
	local runs=$MNT/sched/runs.txt pair
	cut -d ' ' -f 1 "$runs" | sort -c -t = -k 2n
	for pair in running:5 waiting:6 sleeping:7; do
		assert_equal "$(cut -f "${pair#*:}" "$MNT/sched/threads" | total)" "$(field "${pair%:*}" "$runs" | tr ' ' '\n' | total)"
	done
	assert_equal "$(cut -f 4 "$MNT/syscalls/summary" | total)" "$(field duration "$MNT/syscalls/calls.txt" | tr ' ' '\n' | total)"
	assert_same "$MNT/where/comm!=none/sched/threads" "$MNT/sched/threads"
	find "$MNT/sched" "$MNT/problems" -type f -exec cat {} + >/dev/null
}

@test "a slice of a window does not let a later exit end a run" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid time cpu period", context_switch=1)
c.comm(7, 7, "server", time=1)
for start in 100, 300, 500:
    c.switch(pid=7, tid=7, time=start)
    c.sample(ip=1, pid=7, time=start + 10)
    c.switch(out=True, pid=7, tid=7, time=start + 50)
c.switch(pid=7, tid=7, time=800)
c.exit(7, 1, 7, 1, time=900)
PY
	"$PERFFS" cat perf.data where/time=..320/export/perf.data >slice.data
	assert_equal "$("$PERFFS" cat slice.data sched/threads | cut -f 5 | xargs)" 'running 50'
}

@test "a plain ls does not read a large capture for switches that no event asks for" {
	PYTHONPATH=$TESTS /usr/bin/python3 -B -m builder.bulk plain 20 perf.data 2
	ASAN_OPTIONS=detect_leaks=0 strace -f -qq -P perf.data -e trace=pread64 -o reads "$PERFFS" ls perf.data >listed
	assert_line listed profile
	(($(awk '/= [0-9]+$/ { sum += $NF } END { print sum }' reads) < 5000000))
}

@test "a wait is not given to a later run that ended after a loss" {
	mount_system <<'PY'
s.trace("sched_switch", "sched_waking")
s.wake(90, 7, by=0), s.switch(100, 0, 7, "R"), c.lost(100, 3, time=400), s.switch(600, 7, 0, "X", cpu=1)
PY
	assert_text "$MNT/sched/runs.txt" <<<'time=600 cpu=1 pid=7 tid=7 comm=t7 state=X'
}

@test "with --overwrite, no time is measured before every CPU's buffer begins" {
	mount_system <<'PY'
s.trace("sched_switch", write_backward=1)
s.switch(950, 7, 0, "X"), s.switch(900, 0, 7, "R"), s.switch(200, 7, 0), s.switch(100, 0, 7, "R")
s.switch(800, 8, 0, "X", cpu=1)
PY
	assert_line "$MNT/sched/threads" $'7\t7\tt7\t2\t50\t\t\t'
}
