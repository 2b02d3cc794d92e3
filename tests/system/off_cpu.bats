#!/usr/bin/env bats
# sched/off-cpu/, and what sched/ and syscalls/ have under a filter.

load ../helpers
load system

# mount_naps EVENT: thread 7 blocks once for 1000 ns and naps three times for 10; thread 8 is preempted for 50.
# EVENT is Python that adds the event, and `leave(time, tid, state, chain)` for its samples.
mount_naps() {
	mount_system <<PY
$1
app = profile.Program(c, "/opt/app", ["main", "block", "nap", "spin"]).map(7, 0x400000)
s.pids[8] = 7
c.comm(7, 7, "app", time=1), c.comm(7, 8, "worker", time=1)
for time, tid, function, off in (100, 7, "block", 1000), (150, 8, "spin", 50), *((time, 7, "nap", 10) for time in (2000, 2100, 2200)):
    leave(time, tid, "R" if tid == 8 else "S", [CONTEXT_USER, *app.chain("main", function)])
    c.switch(out=True, preempt=tid == 8, pid=7, tid=tid, time=time), c.switch(pid=7, tid=tid, time=time + off)
leave(3000, 7, "S", [CONTEXT_USER, app["main"]])
PY
}

TRACED='s.trace("sched_switch")
def leave(time, tid, state, chain): s.switch(time, tid, 0, state, callchain=chain, ip=chain[1])'

# sampled ARGUMENTS: an event with no payload.
sampled() {
	echo "c.event($1, sample_type=profile.WITH_CHAINS)
def leave(time, tid, state, chain): c.sample(pid=7, tid=tid, time=time, period=1, callchain=chain, ip=chain[1])"
}

weighs_by_time() {
	local event
	for event in "$TRACED" "$(sampled '"cs", type=1, config=3')" "$(sampled '"sched:sched_switch", type=2, config=91')"; do
		mount_naps "$event"
		assert_text "$MNT/sched/off-cpu/folded" <<<$'app;main;block 1000\napp;main;nap 30\nworker;main;spin 50'
	done
}

@test "a stack weighs the time until its thread was back, whichever event has it" {
	in_both_orders weighs_by_time
}

@test "off-cpu/ has the files of an event" {
	mount_naps "$TRACED"
	assert_prints ls "$MNT/sched/off-cpu" \
		< <(cd "$MNT/events/sched:sched_switch" && printf '%s\n' * | grep -vxE 'attr|fields|format|samples\..*')
	assert_equal "$(cell "$MNT/sched/off-cpu/by/comm" comm app weight)" 1030
	assert_equal "$(cell "$MNT/sched/off-cpu/top" symbol nap samples)" 3
	assert_match "$MNT/sched/off-cpu/flamegraph.svg" '>block'
}

@test "switch records alone weigh each thread" {
	mount_naps $'c.event("cycles")\ndef leave(*arguments): pass'
	assert_text "$MNT/sched/off-cpu/folded" <<<$'app 1030\nworker 50'
	assert_text "$MNT/where/tid=8/sched/off-cpu/folded" <<<'worker 50'
	find "$MNT/sched" -type f -exec cat {} + >/dev/null
}

@test "without the switches back in, there is no off-cpu/" {
	mount_system <<<'s.trace("sched_switch", enable_on_exec=1); s.switch(100, 7, 8), s.switch(200, 8, 7)'
	assert_prints ls "$MNT/sched" <<<$'runs.txt\nthreads'
}

@test "an old simpleperf's interval ends at the thread's next sample" {
	mount_system <<'PY'
clock, switch = (c.event(name, type=type, sample_type=profile.WITH_CHAINS) for name, type in (("cpu-clock", 1), ("sched:sched_switch", 2)))
c.meta_info(trace_offcpu="true", system_wide_collection="false")
app = profile.Program(c, "/opt/app", ["main", "block"]).map(7, 0x400000)
c.comm(7, 7, "app", time=1)
for time, event in (100, clock), (110, switch), (400, clock), (500, switch), (600, switch):
    profile.sample(c, 7, time, app.chain("main", "block"), event=event)
PY
	assert_text "$MNT/sched/off-cpu/folded" <<<'app;main;block 390'
}

@test "the samples of perf record --off-cpu are used, in their old form and their new" {
	mount_system <<'PY'
c.event("cycles", sample_type=profile.WITH_CHAINS)
event = c.event("offcpu-time", type=1, config=10, sample_type=SAMPLE_TYPE)
app = profile.Program(c, "/opt/app", ["main", "block", "nap"]).map(7, 0x400000)
c.comm(7, 7, "app", time=1)
profile.sample(c, 7, 5, app.chain("main"), period=99)
profile.sample(c, 7, 0xffffffff00000000, app.chain("main", "nap"), period=30, event=event)
c.sample(event, pid=9, time=10, period=1, raw=c.u32(7, 7) + c.u64(1000, 3, CONTEXT_USER, *app.chain("main", "block"), 0))
PY
	assert_prints ls "$MNT/sched" <<<off-cpu
	assert_text "$MNT/sched/off-cpu/folded" <<<$'app;main;block 1000\napp;main;nap 30'
}

@test "a filter keeps the runs that end in it, with the time off that follows" {
	mount_naps "$TRACED"
	assert_text "$MNT/where/comm=worker/sched/off-cpu/folded" <<<'worker;main;spin 50'
	assert_text "$MNT/where/time=2000..2150/sched/off-cpu/folded" <<<'app;main;nap 20'
	assert_table "$MNT/where/function=nap/sched/threads" <<<'7 7 app 3 1080 - 30 -'
	assert_table "$MNT/where/pid=7/tid!=7/sched/threads" <<<'7 8 worker 1 - 50 0 50'
	assert_table "$MNT/where/pid=1/sched/threads" </dev/null
	assert_equal "$(field time "$MNT/where/time=2000..2150/sched/runs.txt")" "2000 2100"
	assert_same "$MNT/where/pid=7/sched/threads" "$MNT/sched/threads"
}

@test "a filter keeps the system calls whose entries it keeps" {
	mount_system <<'PY'
c.arch("x86_64"), s.trace("sys_enter", "sys_exit")
app = profile.Program(c, "/opt/app", ["load", "save"]).map(7, 0x400000)
s.enter(10, 7, 0, callchain=[CONTEXT_USER, app["load"]]), s.leave(20, 7, 0, cpu=1)
s.enter(30, 7, 1, callchain=[CONTEXT_USER, app["save"]], cpu=1), s.leave(90, 7, 1)
PY
	assert_table "$MNT/where/function=load/syscalls/summary" <<<'read 1 0 10 10'
	assert_table "$MNT/where/cpu=1/syscalls/summary" <<<'write 1 0 60 60'
	assert_equal "$(field duration "$MNT/where/time=25..35/syscalls/calls.txt")" 60
}

@test "across many blocks, the stacks weigh what the threads spent off the CPU" {
	PYTHONPATH=$TESTS PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -S -m builder.system perf.data 12
	mount_perffs perf.data
	awk 'NR > 1 { print $3, $7 }' "$MNT/where/cpu=0-3/sched/threads" | sort >slept
	assert_equal "$(wc -l <slept)" 64
	# Each sleep is followed by a wait of 1500 ns.
	awk -F '\t' 'NR > 1 { printf "%s %.0f\n", $4, $2 - 1500 * $3 }' "$MNT/sched/off-cpu/by/comm" | sort | assert_text slept
}

@test "one long sleep of a recorded program outweighs its many naps" {
	need_tracepoints
	record_program perf.data napper -e sched:sched_switch --switch-events --call-graph dwarf -m 1024
	mount_perffs perf.data
	(($(cell "$MNT/sched/off-cpu/top" symbol long_nap total) >= 200000000))
	assert_match "$MNT/sched/off-cpu/folded" ';main;short_nap;'
}
