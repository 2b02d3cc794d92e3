#!/usr/bin/env bats
# Call chains that the kernel or an export has cut.

load ../helpers

@test "a chain as long as the kernel's limit is truncated" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS, sample_max_stack=3)
kernel = profile.kernel(c, ["read"])
app = profile.Program(c, "/app", ["main", "walk"]).map(7, 0x1000)
profile.sample(c, 7, 10, app.chain("main", "walk"))
profile.sample(c, 7, 20, app.chain("walk", "walk", "walk"))
profile.sample(c, 7, 30, app.chain("main"), [kernel["read"]])
profile.sample(c, 7, 40, app.chain("walk", "walk"), [kernel["read"]])
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<'END'
:7;[truncated];walk;walk;read 1
:7;[truncated];walk;walk;walk 1
:7;main;read 1
:7;main;walk 1
END
	assert_match "$MNT/problems" 'area=stack subject=cycles cause="2 of 4 stacks \(50.00%\).*perf_event_max_stack'
}

@test "a chain that ends in a second user marker is truncated, and one that has only one is not" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS, sample_max_stack=65535)
read = profile.kernel(c, ["read"])["read"]
app = profile.Program(c, "/app", ["walk"]).map(7, 0x1000)
c.sample(ip=app["walk"], pid=7, time=10, period=1, callchain=[CONTEXT_USER, app["walk"], CONTEXT_USER])
c.sample(ip=read, pid=7, time=20, period=2, mode="kernel", callchain=[CONTEXT_KERNEL, read, CONTEXT_USER, CONTEXT_USER])
c.sample(ip=read, pid=7, time=30, period=4, mode="kernel", callchain=[CONTEXT_KERNEL, read, CONTEXT_USER])
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<<$':7;[truncated];read 2\n:7;[truncated];walk 1\n:7;read 4'
	assert_match "$MNT/problems" '2 of 3 stacks .*exported'
}

@test "a sample in the kernel whose chain has only the user part keeps its ip" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
read = profile.kernel(c, ["read"])["read"]
app = profile.Program(c, "/app", ["main", "walk"]).map(7, 0x1000)
for period, mode, ip in (1, "kernel", read), (2, "user", app["walk"]):
    c.sample(ip=ip, pid=7, time=10, period=period, mode=mode, callchain=[CONTEXT_USER, app["walk"], app["main"] + 1])
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<<$':7;main;walk 2\n:7;main;walk;read 1'
}
