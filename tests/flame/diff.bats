#!/usr/bin/env bats
# -o base=, with diff and diff.svg.

load ../helpers
load flame

# rows_of DIFF: with spaces for tabs, and without the header.
rows_of() {
	sed '1d; s/\t/ /g' "$1"
}

@test "diff matches the functions of two builds by name, the largest change first" {
	two_builds
	cp base.data untouched.data
	mount_perffs now.data base=base.data
	assert_equal "$(head -n 1 "$MNT/events/cycles/diff")" $'change%\tbase%\tnow%\tbase\tnow\tsymbol\tbinary'
	assert_prints rows_of "$MNT/events/cycles/diff" <<'END'
+35.00% 20.00% 55.00% 20 110 grew /opt/app-2
-30.00% 30.00% 0.00% 30 0 removed /opt/app-1
-25.00% 50.00% 25.00% 50 50 steady /opt/app-2
+20.00% 0.00% 20.00% 0 40 added /opt/app-2
END
	assert_no_problems
	unmount_perffs
	cmp base.data untouched.data
}

@test "diff.svg has a box for each path of either side, also one that is gone" {
	two_builds
	mount_perffs now.data base=base.data
	assert_prints boxes_of "$MNT/events/cycles/diff.svg" <<'END'
0 0 200 100 same all
1 0 200 100 same main
2 0 40 0 new added
2 40 110 20 grew grew
2 150 0 30 gone removed
2 150 50 50 shrank steady
END
	boxes_of "$MNT/events/cycles/diff.svg" bottom-up >boxes
	assert_line boxes '1 150 0 30 gone removed' '2 150 0 30 gone main'
	assert_prints heading_of "$MNT/events/cycles/diff.svg" <<'END'
cycles
Base: 100 cycles in 3 samples. Now: 200 cycles in 3 samples
END
}

@test "a capture differs from itself in nothing" {
	two_builds
	mount_perffs now.data base=now.data
	assert_equal "$(sed 1d "$MNT/events/cycles/diff" | cut -f 1 | xargs)" "0.00% 0.00% 0.00%"
	assert_equal "$(boxes_of "$MNT/events/cycles/diff.svg" | cut -d ' ' -f 5 | sort -u)" same
}

@test "a compiler's copies of a function are that function" {
	folded_capture base.data <<'END'
app;sort.isra.0 10
app;hash.llvm.123 20
app;java.part.Of 70
END
	folded_capture now.data <<'END'
app;sort.constprop.1.isra.0 5
app;sort.part.0 5
app;hash.llvm.987 20
app;java.part.Of 70
END
	mount_perffs now.data base=base.data
	assert_prints rows_of "$MNT/events/cycles/diff" <<'END'
0.00% 20.00% 20.00% 20 20 hash /opt/app
0.00% 70.00% 70.00% 70 70 java.part.Of /opt/app
0.00% 10.00% 10.00% 10 10 sort /opt/app
END
}

@test "what tells namesakes apart does not part a function from itself in another build" {
	folded_capture base.data <<'END'
app;encode 10
app;helper 20
app;local@0x1a40 30
app;twin@a.c 15
app;twin@b.c 25
END
	folded_capture now.data <<'END'
app;encode(void (*)(int)) const 10
app;helper@util.c 20
app;local@0x2b80 30
app;twin@a.c 15
app;twin@b.c 25
END
	mount_perffs now.data base=base.data
	assert_prints cut -f 1,6 "$MNT/events/cycles/diff" \
		< <(printf 'change%%\tsymbol\n' && printf '0.00%%\t%s\n' encode helper local twin@{a,b}.c)
}

@test "functions of one name in several binaries stay apart" {
	for side in base:10:90 now:60:40; do
		SIDE=$side build_capture "${side%%:*}.data" <<'PY'
import os
from builder import profile
folder, *weights = os.environ["SIDE"].split(":")
c.event("cycles", sample_type=profile.WITH_CHAINS)
for pid, name, weight in zip([1, 2], ["cc", "ld"], weights):
    profile.sample(c, pid, 2, profile.Program(c, f"/{folder}/{name}", ["main"]).map(pid, 0x1000).chain("main"), period=int(weight))
PY
	done
	mount_perffs now.data base=base.data
	rows_of "$MNT/events/cycles/diff" >rows
	assert_equal "$(wc -l <rows)" 2
	assert_line rows '+50.00% 10.00% 60.00% 10 60 main /now/cc' '-50.00% 90.00% 40.00% 90 40 main /now/ld'
}

@test "a filter applies to both sides, also where it leaves one empty" {
	two_builds
	mount_perffs now.data base=base.data
	assert_prints rows_of "$MNT/where/function!=added/function!=removed/events/cycles/diff" <<'END'
+40.18% 28.57% 68.75% 20 110 grew /opt/app-2
-40.18% 71.43% 31.25% 50 50 steady /opt/app-2
END
	assert_prints rows_of "$MNT/where/function=added/events/cycles/diff" <<<'+100.00% 0.00% 100.00% 0 40 added /opt/app-2'
	assert_prints rows_of "$MNT/where/function=removed/events/cycles/diff" <<<'-100.00% 100.00% 0.00% 30 0 removed /opt/app-1'
	boxes_of "$MNT/where/function=removed/events/cycles/diff.svg" >boxes
	assert_line boxes '2 0 0 30 gone removed'
}

@test "an event is matched by its name, or else by what it counts" {
	two_builds
	folded_capture base.data cycles:P <<<'app;grew 7'
	mount_perffs now.data base=base.data
	assert_match "$MNT/events/cycles/diff" $'\t7\t110\tgrew\t'
}

@test "time off the CPU is compared whichever event told of the switches" {
	for side in base:cs:100 now:context-switches:300; do
		SIDE=$side build_capture "${side%%:*}.data" <<'PY'
import os
from builder import profile
_, name, wait = os.environ["SIDE"].split(":")
c.event(name, type=1, config=3, sample_type=profile.WITH_CHAINS, exclude_user=name == "cs")
app = profile.Program(c, "/opt/app", ["block", "nap"]).map(7, 0x1000)
for time, function, off in (1000, "block", int(wait)), (2000, "nap", 100):
    profile.sample(c, 7, time, app.chain(function))
    c.switch(out=True, pid=7, tid=7, time=time), c.switch(pid=7, tid=7, time=time + off)
PY
	done
	mount_perffs now.data base=base.data
	assert_prints rows_of "$MNT/sched/off-cpu/diff" <<'END'
+25.00% 50.00% 75.00% 100 300 block /opt/app
-25.00% 50.00% 25.00% 100 100 nap /opt/app
END
	assert_prints heading_of "$MNT/sched/off-cpu/diff.svg" <<<$'off-CPU time\nBase: 200 ns in 2 samples. Now: 400 ns in 2 samples'
	folded_capture busy.data <<<'app;spin 1'
	assert_refusal 1 'the base has no off-CPU time' "$PERFFS" cat -o base=busy.data now.data sched/off-cpu/diff
}

@test "a base that lacks the event says which it has" {
	two_builds
	build_capture base.data <<'PY'
c.event("cpu-clock", type=1)
c.sample(ip=1)
PY
	assert_refusal 1 'the base has no samples of this event, only of cpu-clock' "$PERFFS" cat -o base=base.data now.data events/cycles/diff
	mount_perffs now.data base=base.data
	assert_match "$MNT/problems" 'area=base subject=cycles cause="the base has no samples of this event, only of cpu-clock"'
	ls -l "$MNT/events/cycles" >listing
	assert_no_match listing diff
}

@test "a base that is missing, is no capture or was not given gets a message" {
	two_builds
	assert_refusal 1 'give -o base=CAPTURE' "$PERFFS" cat now.data events/cycles/diff.svg
	assert_refusal 1 'base=nowhere: No such file' "$PERFFS" cat -o base=nowhere now.data events/cycles/diff
	seq 1000 >numbers
	assert_refusal 1 'cannot read the base: .*not a' "$PERFFS" cat -o base=numbers now.data events/cycles/diff
	mkfifo pipe
	assert_refusal 1 'cannot read the base: it is a pipe' "$PERFFS" cat -o base=pipe now.data events/cycles/diff
}

@test "a base that is gone by the time it is needed is a problem, and spoils nothing else" {
	two_builds
	mount_perffs now.data base=base.data
	rm base.data
	assert_match "$MNT/problems" 'area=base cause="cannot read the base: .*No such file'
	cp -rL "$MNT/events" copy
}

@test "problems says what the base lacks: records, or a program that was rebuilt in place" {
	record_program base.data spin
	compile_program spin -O0
	cp base.data now.data
	assert_match <("$PERFFS" cat -o base=base.data now.data problems) "area=base subject=$PWD/spin cause=.the file has changed"
	two_builds
	build_capture base.data <<'PY'
c.event("cycles")
c.sample(ip=1)
c.lost(1, 3)
PY
	assert_match <("$PERFFS" cat -o base=base.data now.data problems) 'area=base subject=samples cause="3 of 4 samples'
}

@test "problems names a program that only the base lacks" {
	local build
	for build in old new; do
		mkdir "$build"
		cc -O1 -Wl,--build-id -o "$build/spin" "$TESTS/programs/spin.c" -Wl,--defsym="$build=0"
		build_capture "$build.data" "$build/spin" <<'PY'
from builder.symbols import *
begin(c)
c.mmap2(PID, PID, 0x1000, 0x1000, 0, "/missing/for/both.so")
hit(c, Elf(ARGS[0]).map(c).at("hot"), 0x1000)
PY
	done
	assert_prints "$PERFFS" cat -o base=old.data new.data problems </dev/null
	rm old/spin
	"$PERFFS" cat -o base=old.data new.data problems >problems.txt
	assert_match problems.txt "area=base subject=$PWD/old/spin cause=.the file or its symbols are missing, .* 1 of the base's 2 samples"
	assert_equal "$(wc -l <problems.txt)" 1
}

@test "the recipe compares two builds of a real program" {
	need_perf_record
	for build in old:1 new:12; do
		mkdir "${build%:*}"
		cc -O1 -fno-omit-frame-pointer -Wl,--build-id -o "${build%:*}/app" -x c - <<END
#define SPIN(name, count) __attribute__((noipa)) void name(void) { for (volatile long i = 0; i < count; i++); }
SPIN(steady, 40000000)
SPIN(grew, 10000000 * ${build#*:})
int main(void) { steady(); grew(); }
END
	done
	HOME=$PWD run_documented recipes.md "## Compare two builds" >out
	assert_match out '^\+.*[[:space:]]grew[[:space:]].*/new/app$'
	assert_match out '^-.*[[:space:]]steady[[:space:]].*/new/app$'
	boxes_of diff.svg >boxes
	assert_match boxes ' grew grew$'

	# Without symbols, an address means the same only in the same build.
	strip old/app new/app
	rm -rf .debug
	HOME=$PWD "$PERFFS" cat -o base=old.data new.data events/cpu-clock/diff >rows
	assert_match rows $'\t\\[app\\]\t'
	assert_no_match rows 'app\+0x'
}
