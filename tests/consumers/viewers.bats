#!/usr/bin/env bats
# profile.pprof and firefox.json, in the programs that they are for.

load ../helpers
load ../profile/profile
load consumers

viewer() {
	PYTHONPATH=$TESTS/flame PYTHONDONTWRITEBYTECODE=1 timeout 120 /usr/bin/python3 -S "$TESTS/consumers/viewers.py" "$@" 3>&-
}

# pprof ARG...: with single spaces.
pprof() {
	go tool pprof -symbolize=none "$@" >pprof.out || return
	sed -E 's/^ +//; s/ +$//; s/ +/ /g' pprof.out
}

# pprof_top ARG...: self weight, total weight and name, without the unit.
pprof_top() {
	pprof -top -nodefraction=0 "$@" | sed '1,/^flat flat%/d' | cut -d ' ' -f 1,4,6- | sed -E 's/([0-9])cycles/\1/g'
}

mount_shop() {
	shop_capture perf.data
	mount_perffs perf.data
}

# More distinct stacks and functions than a chunk holds, in three threads.
mount_large() {
	build_capture perf.data "$@" <<'PY'
import random
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
names = [f"f{number}" for number in range(5000)]
app = profile.Program(c, "/opt/app", names).map(7, 0x400000)
pick = random.Random(1)
with open("truth", "w") as truth:
    for number in range(int(ARGS[0])):
        stack, tid = names[:2] + pick.choices(names, k=int(ARGS[1])), 7 + number % 3
        profile.sample(c, 7, 1000 * (number + 1), app.chain(*stack), tid=tid, period=2)
        print(f"7/{tid} :{tid} {number / 1000:.6f}", ";".join(f"U:{name} (in /opt/app)" for name in stack), file=truth)
PY
	mount_perffs perf.data
}

@test "pprof finds each function's weight and samples" {
	need_consumer go
	mount_shop
	assert_prints pprof_top "$MNT/events/cycles/profile.pprof" <<'END'
140 160 parse
30 30 walk
20 20 vfs_read
10 10 [lib.so]
0 10 [unknown]
0 20 do_syscall
0 190 main
0 10 serve
END
	assert_prints pprof_top -sample_index=samples "$MNT/events/page-faults/profile.pprof" <<<'1 1 walk'
}

@test "pprof tells threads apart by their labels, and a filter gives the same" {
	need_consumer go
	mount_shop
	pprof_top "$MNT/where/tid=8/events/cycles/profile.pprof" >worker
	assert_match worker ' serve$'
	assert_no_match worker main
	assert_prints pprof_top -tagfocus=tid=8 "$MNT/events/cycles/profile.pprof" <worker
	assert_prints pprof_top -tagfocus=comm=worker "$MNT/events/cycles/profile.pprof" <worker
	assert_prints pprof_top -tagfocus=pid=9 "$MNT/events/cycles/profile.pprof" <<<$'40 40 parse\n0 40 main'
	assert_prints pprof -comments "$MNT/where/tid=8/pid=7/events/cycles/profile.pprof" <<<'where tid=8 and pid=7'
	pprof -raw "$MNT/where/tid=1/events/cycles/profile.pprof" >nothing
	assert_line nothing 'samples/count cycles/cycles'
}

@test "pprof has the build IDs, the program first, and the times in their unit" {
	need_consumer go
	build_capture perf.data <<'PY'
from builder import profile
c.event("cpu-clock", type=1, sample_type=profile.WITH_CHAINS, use_clockid=1, clockid=1)
c.clock_data(1, 1_700_000_000 * 10 ** 9, 10 ** 9)
lib = profile.Program(c, "/opt/libc.so.6", ["a_start", "b_start"]).map(7, 0x7000000)
app = profile.Program(c, "/opt/app", ["main"]).map(7, 0x400000)
c.mmap2(7, 7, 0x9000000, 0x2000, 0x1000, "/no/such.so", build_id="ab" * 20, time=1)
for second in 1, 3:
    profile.sample(c, 7, second * 10 ** 9, [0x9000010, app["main"], *lib.chain("a_start", "b_start")], period=250_000_000)
PY
	mount_perffs perf.data
	TZ=UTC pprof -top "$MNT/events/cpu-clock/profile.pprof" >report
	assert_line report 'File: app' 'Type: cpu-clock' 'Duration: 2s, Total samples = 500ms (25.00%)' '500ms 100% 100% 500ms 100% [such.so]'
	assert_match report '^Time: (Nov 14, 2023|2023-11-14)'
	pprof -raw "$MNT/events/cpu-clock/profile.pprof" >raw
	assert_match raw '^[0-9]: 0x1000/0x2000/0x1000 /no/such.so (ab){20}$'
}

@test "pprof has the time off the CPU in nanoseconds, whatever the event counts" {
	need_consumer go
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid time period")
c.comm(7, 7, "app", time=1)
c.switch(out=True, pid=7, tid=7, time=10 ** 9)
c.switch(pid=7, tid=7, time=3 * 10 ** 9)
PY
	mount_perffs perf.data
	pprof -top "$MNT/sched/off-cpu/profile.pprof" >report
	assert_line report 'Type: off_cpu'
	assert_match report ' of 2s total$'
}

# A sample at each of two load addresses, or two at the one that a fixed program has.
inlined_capture() {
	compile_program inlined_square "$@"
	build_capture perf.data <<'PY'
from builder.symbols import *
begin(c)
app = Elf("inlined_square")
for time, base in enumerate([0] if app.code[0][1] >= 0x400000 else [0x10000000, 0x20000000]):
    app.map(c, base=base, time=10 * time + 1)
    hit(c, *[app.at("area")] * (2 if base == 0 else 1), time=10 * time + 2)
PY
}

@test "pprof has inlined functions with their lines, and can disassemble the program" {
	need_consumer go
	local flag
	for flag in -pie -no-pie; do
		inlined_capture "$flag" -fomit-frame-pointer -fcf-protection=none
		mount_perffs perf.data
		pprof_top -lines "$MNT/events/cycles/profile.pprof" >report
		assert_text report <<END
2 2 square $TESTS/programs/inlined_square.c:4 (inline)
0 2 area $TESTS/programs/inlined_square.c:11
END
		pprof -disasm=area "$MNT/events/cycles/profile.pprof" >listing
		assert_match listing "^2 2 $(nm inlined_square | sed -nE 's/^0*(.*) T area$/\1/p'): "
		rm perf.data
	done
}

@test "pprof names the code itself where the binary was missing" {
	need_consumer go
	inlined_capture
	mv inlined_square away
	mount_perffs perf.data
	cp "$MNT/events/cycles/profile.pprof" .
	assert_prints pprof_top profile.pprof <<<'2 2 [inlined_square]'
	mv away inlined_square
	go tool pprof -symbolize=local -top profile.pprof >report
	assert_match report ' area$'
}

@test "a pprof profile of many chunks is whole, and the same on one core" {
	need_consumer go
	mount_large 6000 12
	pprof -traces -sample_index=samples "$MNT/events/cycles/profile.pprof" |
		awk '/^-/ { if (stack) print stack; stack = "" } /^(1 )?f[0-9]+$/ { stack = $NF (stack ? ";" stack : "") }' | sort >stacks
	assert_same <(cut -d ' ' -f 4- truth | sed 's/U://g; s| (in /opt/app)||g' | sort) stacks
	on_one_cpu "$PERFFS" cat perf.data events/cycles/profile.pprof | cmp - "$MNT/events/cycles/profile.pprof"
}

@test "speedscope finds each function's weight" {
	need_consumer speedscope
	need_consumer chromium
	mount_shop
	assert_prints viewer speedscope "$MNT/events/cycles/profile.pprof" "$CONSUMERS/node_modules/speedscope" <<'END'
[lib.so] 10 10
[unknown] 0 10
do_syscall 0 20
main 0 190
parse 140 160
serve 0 10
vfs_read 20 20
walk 30 30
END
}

@test "firefox.json has every sample in its thread, with its time, its stack and its categories" {
	mount_shop
	assert_prints viewer gecko "$MNT/profile/firefox.json" <<END
7/7 shop (cycles) 0.000000 U:main (in /opt/shop);U:parse (in /opt/shop)
7/7 shop (cycles) 1000.000000 U:main (in /opt/shop);U:walk (in /opt/shop);U:walk (in /opt/shop);U:walk (in /opt/shop)
7/7 shop (cycles) 2000.000000 U:main (in /opt/shop);U:parse (in /opt/shop);\
K:do_syscall (in [kernel.kallsyms]);K:vfs_read (in [kernel.kallsyms])
7/8 worker (cycles) 3000.000000 U:[unknown];U:serve (in /opt/shop);U:[lib.so] (in /no/such/lib.so)
9/9 shop (cycles) 4000.000000 U:main (in /opt/shop);U:parse (in /opt/shop)
9/9 shop (page-faults) 5000.001999 U:walk (in /opt/shop)
END
	assert_prints viewer gecko "$MNT/where/pid=7/time=1s..2s/profile/firefox.json" <<'END'
7/7 shop 1000.000000 U:main (in /opt/shop);U:walk (in /opt/shop);U:walk (in /opt/shop);U:walk (in /opt/shop)
END
	assert_prints jq -c .threads "$MNT/where/pid=1/profile/firefox.json" <<<'[]'
}

@test "Firefox Profiler finds the threads, their call trees and their categories" {
	need_consumer profiler-cli
	build_capture perf.data <<'PY'
from builder import profile
from builder.symbols import PID
c.event("cpu-clock", type=1, sample_type=profile.WITH_CHAINS, sample_period=250_000)
kernel = profile.kernel(c, ["vfs_read"])
app = profile.Program(c, "/opt/app (old)", ["main", "work(int)"]).map(PID, 0x400000)
c.mmap2(PID, PID, 0x7000000, 0x1000, 0, "//anon", time=1)
c.comm(PID, PID, "app", time=1)
c.comm(PID, PID + 1, "helper", time=1)
for time in 1, 2, 3:
    profile.sample(c, PID, time * 250_000, app.chain("main", "work(int)"))
for time in 4, 5:
    profile.sample(c, PID, time * 250_000, app.chain("main"), [kernel["vfs_read"]])
profile.sample(c, PID, 1_500_000, [0x7000010, app["main"]])
profile.sample(c, PID, 1_500_000, app.chain("work(int)"), tid=PID + 1)
PY
	mount_perffs perf.data
	assert_prints viewer firefox "$MNT/profile/firefox.json" <<'END'
4194399/4194399 app of app: JIT 1, Kernel 2, User 3
  /opt/app \x28old\x29!main 6
    /opt/app \x28old\x29!work(int) 3
    [kernel.kallsyms]!vfs_read 2
    /tmp/perf-4194399.map![perf-4194399.map] 1
4194399/4194400 helper of app: User 1
  /opt/app \x28old\x29!work(int) 1
0 to 1.5 ms
END
}

@test "firefox.json has rows in proportion to the weights of a group's counter and of off-CPU time" {
	build_capture perf.data <<'PY'
from builder import profile
layout = {"sample_type": profile.WITH_CHAINS + " read", "read_format": "id group"}
leader = c.event("cycles", **layout)
c.event("cache-misses", config=3, sample_period=0, **layout)
waits = c.event("offcpu-time", type=1, config=10, sample_type=profile.WITH_CHAINS)
app = profile.Program(c, "/app", ["light", "heavy"]).map(7, 0x1000)
misses = 0
for turn in range(1, 2001):
    name, weight = [("light", 100), ("heavy", 900)][turn % 2]
    misses += weight
    sample = {"ip": app[name], "pid": 7, "time": 10 * turn, "callchain": [CONTEXT_USER, app[name]]}
    c.sample(leader, **sample, period=5, read=[counter(5 * turn, 100), counter(misses, 200)])
    c.sample(waits, **sample, period=weight)
PY
	mount_perffs perf.data
	viewer gecko "$MNT/profile/firefox.json" >rows
	assert_equal "$(grep -c '(cycles).*light' rows) $(grep -c '(cycles).*heavy' rows)" '1000 1000'
	local event light heavy
	for event in cache-misses offcpu-time; do
		light=$(grep -c "($event).*light" rows) heavy=$(grep -c "($event).*heavy" rows)
		((light > 160 && light < 240 && heavy > 1760 && heavy < 1840)) || fail "$event: $light light and $heavy heavy"
	done
}

@test "a firefox.json with more rows than memory holds is whole" {
	mount_large 9000 130
	viewer gecko "$MNT/profile/firefox.json" >samples
	assert_same <(sort -s -k 1,1 truth) samples
}

@test "firefox.json is refused where small samples share a huge stack" {
	{
		echo 'static inline void f0(volatile int *p) { *p = 0; }'
		seq 15 | awk '{ printf "static inline void f%d(volatile int *p) { f%d(p); }\n", $1, $1 - 1 }'
		echo 'void nest(volatile int *p) { f15(p); }'
	} | cc -O2 -g -shared -fomit-frame-pointer -fcf-protection=none -Wl,--build-id -o nest.so -x c -
	build_capture perf.data <<'PY'
from builder.sample import CONTEXT_USER_DEFERRED
from builder.symbols import PID, Elf
c.event("cycles", sample_type="tid time callchain", defer_callchain=1)
inlined = Elf("nest.so").map(c, time=1).at("nest", 1)
for time in range(2, 1000):
    c.sample(pid=PID, time=time, callchain=[CONTEXT_USER_DEFERRED, 5])
c.callchain_deferred(5, [inlined] * 8000, pid=PID, tid=PID, time=1000)
PY
	assert_refusal 1 'more frames than the limit' capped cat perf.data profile/firefox.json
}

@test "samples without times or threads keep their order in firefox.json" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="period")
c.sample(period=1)
c.sample(period=1)
PY
	mount_perffs perf.data
	assert_prints viewer gecko "$MNT/profile/firefox.json" <<<$'-1/-1 :-1 1.000000 U:[unknown]\n-1/-1 :-1 2.000000 U:[unknown]'
}

@test "odd names stay text in both formats" {
	odd_capture perf.data
	mount_perffs perf.data
	assert_prints viewer gecko "$MNT/where/tid=8/profile/firefox.json" <<'END'
7/8 \"x;\t\n\xff 0.000010 U:\"quoted\" ]]> &amp; (in /opt/\"my\tapp;\n)
END
	need_consumer go
	assert_prints pprof_top "$MNT"/events/*/profile.pprof <<'END'
3 3 v<int>::operator,(é)
1 4 \"quoted\" ]]> &amp;
0 3 a;b
0 3 line\nbreak
0 3 tab\there
END
}

@test "the recipe hands each viewer its file" {
	need_consumer go
	mount_shop
	ln -s "$MNT" mnt
	recipe '## Open a capture' >report
	assert_match report ' 140cycles +70.00% +70.00% .* parse$'
	cmp firefox.json mnt/profile/firefox.json
	cmp profile.pprof mnt/events/cycles/profile.pprof
}
