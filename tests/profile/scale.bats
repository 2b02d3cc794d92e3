#!/usr/bin/env bats
# Profiles that are large enough for the caches and the shortcuts to matter.

load ../helpers
load profile

@test "stacks that outgrow memory come out sorted, once each and with their whole weight" {
	build_capture perf.data <<'PY'
import random
from builder import CONTEXT_USER, profile
c.event("cycles", sample_type="tid period callchain")
names = [chr(ord("a") + n) for n in range(26)]
app = profile.Program(c, "/app", names).map(7, 0x1000)
pick = random.Random(1)
trunk = names * 150
trunk_bytes = c.u64(*app.chain(*trunk))
tips = [[pick.choice(names) for _ in range(pick.randrange(1, 5))] for _ in range(4000)]
weights = {}
for period, tip in enumerate(tips, 1):
    c.record(9, c.u32(7, 7) + c.u64(period, 1 + len(tip) + len(trunk), CONTEXT_USER, *app.chain(*tip)) + trunk_bytes, 2)
    weights[tuple(tip)] = weights.get(tuple(tip), 0) + period
with open("expected", "w") as expected:
    expected.writelines(f":7;{';'.join(trunk + list(tip))} {weight}\n" for tip, weight in sorted(weights.items()))
PY
	cmp expected <("$PERFFS" cat perf.data events/cycles/folded)
	cmp expected <(on_one_cpu "$PERFFS" cat perf.data processes/7/cycles.folded)
}

@test "stacks that share nothing need a temporary file, and say so if there is none" {
	build_capture perf.data <<'PY'
import random
from builder import CONTEXT_USER, profile
c.event("cycles", sample_type="tid period callchain")
names = [chr(ord("a") + n) for n in range(26)]
app = profile.Program(c, "/app", names).map(7, 0x1000)
pick = random.Random(1)
tip = c.u64(*app.chain(*names * 150))
for _ in range(800):
    c.record(9, c.u32(7, 7) + c.u64(1, 1 + 3900 + 4, CONTEXT_USER) + tip + c.u64(*app.chain(*pick.choices(names, k=4))), 2)
PY
	assert_equal "$("$PERFFS" cat perf.data events/cycles/folded | weight_of)" 800
	TMPDIR=/no/such/folder assert_refusal 1 'temporary file' "$PERFFS" cat perf.data events/cycles/folded
}

@test "many processes, each with its own addresses and more frames than a cache holds, add up" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
app = profile.Program(c, "/app", ["main", "work"])
for pid in range(1, 3001):
    c.comm(pid, pid, f"job{pid % 2}", time=pid)
    app.map(pid, pid << 32, time=pid)
    nowhere = range((pid << 32) + 0x1000, (pid << 32) + 0x1000 + 120)
    profile.sample(c, pid, pid + 1, [*app.chain("main", "work"), *nowhere], period=pid)
PY
	mount_perffs perf.data
	assert_text <(sed 's/\[unknown\];//g' "$MNT/events/cycles/folded") <<<$'job0;main;work 2251500\njob1;main;work 2250000'
	assert_equal "$(grep -c 'work+0x10 (/app)' "$MNT/profile/script.txt")" 3000
	assert_equal "$(grep -F '([unknown])' "$MNT/profile/script.txt" | sort -u | wc -l)" 360000
	assert_equal "$(find "$MNT/processes" -mindepth 1 -maxdepth 1 | wc -l)" 3000
	assert_equal "$(weight_of "$MNT/processes/2999/cycles.folded")" 2999
}

# Few functions, so that most samples have a near twin that differs in one way.
check_near_twins() {
	build_capture perf.data <<'PY'
import collections, random
from builder import CONTEXT_KERNEL, CONTEXT_USER, profile
pick = random.Random(5)
c.event("cycles", sample_type=profile.WITH_CHAINS)
kernel = profile.kernel(c, ["k0", "k1"])
programs = [profile.Program(c, "/" + name, [name + "0", name + "1", name + "2"]) for name in "ab"]
mapped = {pid: programs[pid % 2].map(pid, 0x1000) for pid in (7, 8, 9)}
weights = collections.Counter()
for n in range(30000):
    pid = pick.choice([7, 8, 9])
    time = 10 + n // 4
    if n % 4001 == 4000:
        mapped[pid] = pick.choice(programs).map(pid, 0x1000, time=time)
    program = mapped[pid]
    names = pick.choices(list(program.offsets), k=pick.randrange(1, 4))
    chain = [CONTEXT_USER, *program.chain(*names)]
    chain[1] += pick.randrange(200)
    ip, mode = chain[1], "user"
    oddity = pick.choice(["none"] * 4 + ["kernel", "skid", "unmarked", "empty", "marker only"])
    if oddity == "kernel":
        names.append(pick.choice(["k0", "k1"]))
        ip, mode = kernel[names[-1]] + pick.randrange(200), "kernel"
        chain = [CONTEXT_KERNEL, ip, *chain]
    elif oddity == "skid":
        ip = program.start
    elif oddity == "unmarked":
        chain = chain[1:]
    elif oddity != "none":
        names, chain = names[-1:], chain[:oddity == "marker only"]
    period = pick.choice([1, 1 << 31, (1 << 32) - 1, 1 << 40])
    c.sample(ip=ip, pid=pid, time=time, period=period, callchain=chain, mode=mode)
    weights[(f":{pid}", *names)] += period
with open("expected", "w") as expected:
    expected.writelines(f"{';'.join(stack)} {weight}\n" for stack, weight in sorted(weights.items()))
PY
	cmp expected <("$PERFFS" cat perf.data events/cycles/folded)
	cmp expected <(on_one_cpu "$PERFFS" cat perf.data events/cycles/folded)
}

@test "samples that are nearly alike keep their own stacks and their whole weight" {
	in_both_orders check_near_twins
}

@test "a sample that differs in one thing from the one before it keeps its own stack" {
	build_capture perf.data <<'PY'
import collections, random
from builder import CONTEXT_KERNEL, CONTEXT_USER, profile
pick = random.Random(8)
events = {"cycles": c.event("cycles", sample_type=profile.WITH_CHAINS),
          "misses": c.event("misses", sample_type=profile.WITH_CHAINS),
          "faults": c.event("faults", sample_type="ip tid time identifier", sample_period=5)}
programs = [profile.Program(c, "/" + name, [name + "0", name + "1"]) for name in "abc"]
mapped = {(pid, start): pick.choice(programs).map(pid, start) for pid in (7, 9) for start in (0x1000, 0x2000)}
choices = {"event": list(events), "pid": [7, 9], "thread": [0, 1], "mode": ["user", "user", "kernel"],
           "start": [0x1000, 0x2000], "function": [0, 1], "depth": [0, 1, 31, 32, 33, 70], "turn": range(70)}
now = {key: values[0] for key, values in choices.items()}
weights = collections.defaultdict(collections.Counter)
for time in range(10, 40010, 2):
    key = pick.choice(list(choices))
    if pick.random() < 0.003:
        mapped[now["pid"], now["start"]] = pick.choice(programs).map(now["pid"], now["start"], time=time - 1)
    elif pick.random() < 0.3:
        now[key] = pick.choice(choices[key])
    event, pid, mode = now["event"], now["pid"], now["mode"]
    frames = [(now["start"], now["function"])] + [(0x1000, n == now["turn"]) for n in range(now["depth"])]
    chain = [start + profile.FUNCTION_SIZE * function + 16 for start, function in frames]
    names = [list(mapped[pid, start].offsets)[function] if mode == "user" else "[unknown]" for start, function in frames]
    more = {"period": 1, "callchain": [CONTEXT_USER if mode == "user" else CONTEXT_KERNEL, *chain]}
    if event == "faults":
        names, more = names[:1], {}
    c.sample(events[event], ip=chain[0], pid=pid, tid=pid + now["thread"], time=time, mode=mode, **more)
    weights[event][(f":{pid + now['thread']}", *reversed(names))] += more.get("period", 5)
for event, counter in weights.items():
    with open(event, "w") as expected:
        expected.writelines(f"{';'.join(stack)} {weight}\n" for stack, weight in sorted(counter.items()))
PY
	for event in cycles misses faults; do
		cmp "$event" <("$PERFFS" cat perf.data "events/$event/folded")
	done
}

@test "kernel samples that come before the kernel's symbols are counted once, with their names" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
start = profile.KERNEL_START
c.mmap(-1, 0, start, 1 << 30, start, "[kernel.kallsyms]_text", mode="kernel")
# Out of order, so that all of it must be parsed and sorted while the samples are read.
with open("kallsyms", "w") as out:
    out.writelines(f"{start + 16 * n:x} T k{n}\n" for n in reversed(range(1000000)))
app = profile.Program(c, "/app", ["main"]).map(7, 0x1000)
# More bytes of them than can be put aside.
for n in range(3000):
    profile.sample(c, 7, 10 + n, app.chain("main") * 1000, [start + 16 * (n % 2)] if n % 10 else [])
PY
	"$PERFFS" cat -o kallsyms=kallsyms perf.data events/cycles/folded >folded
	assert_text <(sed 's/\(;main\)\+/;main/' folded) <<<$':7;main 300\n:7;main;k0 1200\n:7;main;k1 1500'
}

@test "many samples on one deferred chain need no temporary file" {
	build_capture perf.data <<'PY'
from builder import CONTEXT_KERNEL, CONTEXT_USER_DEFERRED, profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
kernel = list(profile.kernel(c, [f"k{n}" for n in range(30)]).values())[1:-1]
app = profile.Program(c, "/app", ["f"]).map(7, 0x1000)
for n in range(9000):
    chain = [kernel[n % 30], kernel[n // 30 % 30] + 1, kernel[n // 900] + 1]
    c.sample(ip=chain[0], pid=7, time=n + 2, period=1, mode="kernel", callchain=[CONTEXT_KERNEL, *chain, CONTEXT_USER_DEFERRED, 5])
c.callchain_deferred(5, [app["f"]] * 4000, pid=7, tid=7, time=10000)
PY
	TMPDIR=/no/such/folder capped cat perf.data events/cycles/folded >folded
	assert_equal "$(sort -u folded | grep -cE '^:7(;f)+(;k[0-9]+){3} 1$')" 9000
	assert_equal "$(awk -F ';' '{ print NF }' folded | uniq)" 4004
}

@test "to list many events does not read the capture again for each" {
	build_capture perf.data <<'PY'
from builder import profile
events = [c.event(f"e{n}", sample_type=profile.WITH_CHAINS) for n in range(100)]
app = profile.Program(c, "/app", ["main", "work"]).map(7, 0x1000)
for n in range(20000):
    profile.sample(c, 7, n + 2, app.chain("main", *["work"] * 30), event=events[n % 100])
PY
	ASAN_OPTIONS=detect_leaks=0 strace -f -qq -P perf.data -e trace=pread64 -o reads \
		"$PERFFS" cat perf.data 'events/*/'{samples.txt,top,folded,calls,'by/*'} >/dev/null
	(($(awk '/= [0-9]+$/ { sum += $NF } END { print sum }' reads) < 20 * $(stat -c %s perf.data)))
}

@test "a time filter reads only the blocks that it needs" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
app = profile.Program(c, "/app", ["main", "work"]).map(7, 0x1000)
for n in range(20000):
    profile.sample(c, 7, n + 2, app.chain("main", *["work"] * 50))
PY
	ASAN_OPTIONS=detect_leaks=0 strace -f -qq -P perf.data -e trace=pread64 -o reads \
		"$PERFFS" cat perf.data where/time={1..20}us..20us/profile/folded where/time=..{10..99}ns/profile/folded >folded
	assert_equal "$(tail -n 1 folded | weight_of)" 99
	(($(awk '/= [0-9]+$/ { sum += $NF } END { print sum }' reads) < 20 * $(stat -c %s perf.data)))
}
