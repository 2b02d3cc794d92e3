#!/usr/bin/env bats
# What a sample weighs: counter groups, off-CPU samples, and sums that would wrap.

load ../helpers
load profile

@test "a group read counts for each member, by how much it rose on that CPU" {
	build_capture perf.data <<'PY'
from builder import counter, profile
layout = dict(sample_type=profile.WITH_CHAINS + " read", read_format="id group")
c.event("cycles", ids=[1, 2], **layout)
c.event("misses", ids=[3, 4], **layout)
app = profile.Program(c, "/app", ["even", "odd"]).map(7, 0x1000)
for n in range(1, 501):
    for cpu, name in enumerate(["even", "odd"]):
        readings = [counter(n * 100 * (cpu + 1), 1 + cpu), counter(n // 2 * 7 * cpu, 3 + cpu)]
        profile.sample(c, 7, 10 * n + cpu, app.chain(name), id=1 + cpu, cpu=cpu, read=readings)
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<<$':7;even 50000\n:7;odd 100000'
	assert_text "$MNT/events/misses/folded" <<<":7;odd 1750"
	assert_text "$MNT/processes/7/misses.folded" <<<":7;odd 1750"
	assert_equal "$(grep -c '  7 misses: ' "$MNT/profile/script.txt")" 250
}

@test "weights stop at the largest number rather than wrap" {
	build_capture perf.data <<'PY'
c.event("cycles")
for time in 1, 2, 3:
    c.sample(ip=0x10, pid=7, time=time, period=1 << 63)
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<<":7;[unknown] 18446744073709551615"
	assert_match "$MNT/events/cycles/top" '^100.00%'
}

# overwritten_ring FIRST: the samples from the 100th down to that one, newest first.
overwritten_ring() {
	build_capture perf.data "$1" <<'PY'
from builder import counter, profile
layout = dict(sample_type=profile.WITH_CHAINS + " read", read_format="id group", write_backward=1)
c.event("cycles", ids=[1], **layout)
c.event("misses", ids=[2], **layout)
app = profile.Program(c, "/app", ["main"]).map(7, 0x1000)
for n in range(100, int(ARGS[0]) - 1, -1):
    profile.sample(c, 7, 10 * n, app.chain("main"), period=1000, id=1, read=[counter(1000 * n, 1), counter(7 * n, 2)])
PY
}

@test "the rises of counters are taken in time order, and not from before an overwritten ring" {
	overwritten_ring 1
	assert_prints "$PERFFS" cat perf.data 'events/*/folded' <<<$':7;main 100000\n:7;main 700'
	overwritten_ring 91
	assert_prints "$PERFFS" cat perf.data 'events/*/folded' <<<$':7;main 10000\n:7;main 63'
}

check_off_cpu_payload() {
	build_capture perf.data <<'PY'
from builder import CONTEXT_USER, profile
c.event("offcpu-time", type=1, config=10, sample_type="ip tid time period raw")
app = profile.Program(c, "/app", ["main", "nap"]).map(7, 0x1000)
c.comm(7, 7, "sleeper", time=1)
c.comm(9, 9, "previous", time=1)
c.sample(ip=0, pid=9, time=5, period=1, mode="kernel",
         raw=c.u32(7, 7) + c.u64(2000, 3, CONTEXT_USER, *app.chain("main", "nap"), 0) + bytes(4))
c.sample(ip=0, pid=9, time=6, period=1, mode="kernel", raw=c.u32(7, 7) + c.u64(2000, 99) + bytes(4))
PY
	assert_prints "$PERFFS" cat perf.data profile/folded <<<$'previous;[unknown] 1\nsleeper;main;nap 2000'
}

@test "an off-CPU sample has the thread, the time and the stack of its raw data" {
	in_both_orders check_off_cpu_payload
}
