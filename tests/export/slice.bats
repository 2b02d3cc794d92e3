#!/usr/bin/env bats
# export/perf.data under a filter: the kept samples, what is needed to read them, and no more.

load ../helpers
load ../profile/profile
load export

slices_shop() {
	local filter
	shop_capture capture
	for filter in pid=9 tid=8 comm=shop time=1s..3s function=parse mode=kernel 'pid=7/cpu!=1'; do
		echo "filter: $filter"
		take "where/$filter/export/perf.data"
		same_file perf.data "where/$filter" profile/script.txt
		same_file perf.data "where/$filter" profile/samples.tsv
		assert_prints "$PERFFS" cat perf.data problems </dev/null
	done
}

@test "a slice has the profile of its filter" {
	in_both_orders slices_shop
}

family_capture() {
	build_capture capture <<'PY'
from builder import features
c.event("cycles", sample_type="ip tid time period callchain cgroup")
c.hostname("box")
c.feature(1, features.tracing_data(c, {}, cmdlines="5 Stranger\n"))
c.thread_map([(5, "Stranger")])
c.comm(5, 5, "Stranger", time=1)
c.mmap2(5, 5, 0x1000, 0x1000, 0, "/bin/Stranger", time=1)
c.build_id("aa" * 20, "/bin/Stranger")
c.build_id("bb" * 20, "/bin/server")
c.cgroup(1, "/Stranger")
c.cgroup(2, "/service")
c.comm(7, 7, "server", exec=True, time=2)
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/bin/server", time=3)
c.mmap2(7, 7, 0x5000, 0x1000, 0, "/lib/StrangerPlugin.so", time=3)
c.fork(8, 7, 8, 7, time=4)
c.mmap2(8, 8, 0x1800, 0x800, 0, "/lib/patch.so", time=5)
c.fork(9, 8, 9, 8, time=6)
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/bin/StrangerLater", time=7)
c.auxtrace(b"Stranger")
for n, pid in enumerate([5, 7, 9, 9]):
    c.sample(ip=0x1010, pid=pid, time=10 + n, period=1, callchain=[CONTEXT_USER, 0x1010, 0x1900], cgroup=1 + (pid == 9))
c.exit(9, 8, 9, 8, time=20)
c.fork(9, 5, 9, 5, time=21)
c.comm(9, 9, "StrangerAgain", time=22)
c.sample(ip=0x1010, pid=9, time=23, period=1, cgroup=1)
PY
}

@test "a slice has what its process inherited, and nothing of other processes" {
	family_capture
	mount_perffs capture
	local slice=$MNT/where/pid=9/comm=server/export
	same_file "$slice/perf.data" where/pid=9/comm=server profile/script.txt
	assert_no_match "$slice/perf.data" Stranger
	assert_prints "$PERFFS" cat "$slice/perf.data" buildids <<<"$(printf 'bb%.0s' {1..20}) /bin/server"
	assert_match <("$PERFFS" cat "$slice/perf.data" records/cgroup.txt) path=/service
	assert_line "$slice/left-out" $'perf.data\t1\trecord\tauxtrace'
	need_perf
	perf script -f -F comm,ip,dso -i "$slice/perf.data" >printed
	assert_equal "$(grep -c -e '^ *server' -e '(/bin/server)' -e '(/lib/patch.so)' printed)" 6
}

# slices_counters ORDER: the samples are written in that order of time, 1 or -1.
slices_counters() {
	build_capture capture "$1" <<'PY'
layout = {"sample_type": "ip tid time read identifier", "read_format": "group id"}
c.event("cycles", **layout)
c.event("instructions", **layout)
c.hostname("box")
for n in range(1, 5001)[::int(ARGS[0])]:
    c.sample(ip=0x1000, pid=7 + n % 3, time=n, read=[counter(n * n, 100), counter(7 * n, 200)])
PY
	take where/pid=8/export/perf.data
	same_file perf.data where/pid=8 profile/samples.tsv
	assert_match <("$PERFFS" cat perf.data events/instructions/folded) " $((7 * 1667))\$"
}

@test "counters rise in a slice by what they rose in the capture" {
	slices_counters -1
	in_both_orders slices_counters 1
	need_perf
	perf script -f -F event,period -i little.*/perf.data >printed
	assert_equal "$(grep -c ' 7 *instructions' printed)" 1667
}

@test "a slice joins its deferred call chains, and one that never came stays truncated" {
	build_capture capture <<'PY'
c.event("cycles", sample_type="ip tid time callchain", defer_callchain=1)
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/app", time=1)
for cookie in 1, 2:
    c.sample(ip=1 << 63, pid=7, time=10 * cookie, callchain=[CONTEXT_KERNEL, 1 << 63, CONTEXT_USER_DEFERRED, cookie], mode="kernel")
c.callchain_deferred(1, [0x1010, 0x1020], pid=7, time=99)
PY
	take where/time=..50/export/perf.data
	same_file perf.data where/time=..50 events/cycles/folded
	assert_match <("$PERFFS" cat perf.data events/cycles/folded) '\[truncated\]'
}

@test "a filter that keeps nothing gives a sound capture without samples" {
	shop_capture capture
	take where/pid=1/export/perf.data
	assert_equal "$(samples_in perf.data)" 0
	assert_prints "$PERFFS" cat perf.data problems </dev/null
}

@test "perf reads every export of a slice of a recording where it lies" {
	local name filter=where/time=20ms..70ms
	record_program capture spin -z --call-graph dwarf,2048
	mount_perffs capture
	(($(samples_in capture $filter) > 0))
	for name in perf compact redacted; do
		assert_equal "$(perf_counts "$MNT/$filter/export/$name.data")" "$(samples_in capture $filter)"
		assert_equal "$(stat -c %s "$MNT/$filter/export/$name.data")" "$(wc -c < <(cat "$MNT/$filter/export/$name.data"))"
	done
	same_file "$MNT/$filter/export/perf.data" $filter events/cpu-clock:u/folded
}

@test "in random slices of a simulated machine, every time in sched/ and syscalls/ is one that happened" {
	PYTHONPATH=$TESTS /usr/bin/python3 -BS "$TESTS/export/sliced_system.py" "$PERFFS" "${SEED:-0}" "${SEEDS:-14}"
}

# system_capture <<'PY': `s` is the System of `c`.
system_capture() {
	{
		printf '%s\n' 'from builder.system import *' 's = System(c)' 'c.hostname("box"), c.arch("x86_64")'
		cat
	} | build_capture capture
}

slices_one_process() {
	system_capture <<'PY'
s.trace("sched_switch", "sched_waking")
s.switch(100, 8, 7), s.switch(200, 7, 8), s.wake(900, 7, by=8), s.switch(930, 8, 7, "R+"), s.switch(1000, 7, 8, "X")
PY
	take where/pid=7/export/perf.data
	same_file perf.data where/pid=7 sched/threads
	assert_line <("$PERFFS" cat perf.data sched/threads) $'7\t7\tt7\t2\t170\t30\t700\t30'
	assert_no_match <("$PERFFS" cat perf.data problems) "lost|area=record"
}

@test "a slice of one process has its times, though other processes woke it and switched to it" {
	in_both_orders slices_one_process
}

@test "a slice pairs no call's entry with a later one's exit, even if its records have no sample_id" {
	local flag
	for flag in 0 1; do
		system_capture <<PY
s.trace("sys_enter", "sys_exit", sample_id_all=$flag)
s.enter(10, 7, 0), s.leave(20, 7, 0, cpu=1), s.enter(500, 7, 0, cpu=1), s.leave(510, 7, 0)
PY
		take where/cpu=0/export/perf.data
		assert_equal "$(field missing <("$PERFFS" cat perf.data syscalls/calls.txt))" "exit entry"
	done
}

@test "a slice of a forked 32-bit process names its system calls as its own" {
	system_capture <<'PY'
s.trace("sys_enter", "sys_exit")
c.mmap2(7, 7, 0xf7f00000, 0x1000, 0, "[vdso]", time=1), c.fork(8, 7, 8, 7, time=2)
s.enter(10, 8, 3), s.leave(20, 8, 3)
PY
	take where/pid=8/export/perf.data
	assert_equal "$(field syscall <("$PERFFS" cat perf.data syscalls/calls.txt))" read
}

@test "a slice of an old simpleperf's recording ends an interval at the sample that it dropped" {
	system_capture <<'PY'
clock, switch = (c.event(name, type=type, sample_type="identifier ip tid time cpu period")
                 for name, type in (("cpu-clock", 1), ("sched:sched_switch", 2)))
c.meta_info(trace_offcpu="true", system_wide_collection="false")
c.comm(7, 7, "app", time=1)
for time, event, cpu in (110, switch, 0), (400, clock, 1), (500, switch, 1), (900, clock, 0):
    c.sample(event, ip=1, pid=7, time=time, cpu=cpu, period=1)
PY
	take where/cpu=0/export/perf.data
	assert_match <("$PERFFS" cat perf.data sched/off-cpu/folded) '^app.* 290$'
}
