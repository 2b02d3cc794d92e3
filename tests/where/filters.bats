#!/usr/bin/env bats
load ../helpers
load ../profile/profile

# samples_under FILTERS: how many samples they keep.
samples_under() {
	sed -n 's/^samples: //p' "$MNT/where/$1/summary"
}

@test "random filters keep what a plain scan keeps, in every view" {
	build_capture perf.data <<'PY'
import json, random
from builder import profile
pick = random.Random(1)
events = {f"e{n}": c.event(f"e{n}", sample_type=profile.WITH_CHAINS) for n in range(6)}
kernel = profile.kernel(c, ["do_syscall", "vfs_read"])
programs = [profile.Program(c, path, [f"{prefix}{n}" for n in range(6)])
            for path, prefix in [("/bin/app", "run_"), ("/lib/a b.so", "a*"), ("/opt/a b.so", "op/")]]
names = {}
for pid in range(10, 50, 10):
    for number, program in enumerate(programs, 1):
        program.map(pid, number << 20)
    for tid in range(pid, pid + 3):
        names[tid] = pick.choices(["cc1", "cc1plus", "50% off", "what?", "a/b"], k=2)
        c.comm(pid, tid, names[tid][0], time=2)
        c.comm(pid, tid, names[tid][1], time=10 ** 9)
truth = []
for number in range(9000):
    time, tid = 1001 + 2 * (number * 125000 + pick.randrange(300) * 125000 * 2) + 2 * number, pick.choice(list(names))
    frames = [(program, pick.choice(list(program.offsets))) for program in pick.choices(programs, k=pick.randrange(1, 5))]
    in_kernel = pick.sample(list(kernel), pick.choice([0, 0, 1, 2]))
    sample = dict(time=time, pid=tid // 10 * 10, tid=tid, cpu=pick.randrange(4), period=pick.randrange(1, 99),
                  comm=names[tid][time > 10 ** 9], process=names[tid // 10 * 10][time > 10 ** 9],
                  event=pick.choices(list(events), [20, 5, 1, 1, 1, 1])[0], mode="kernel" if in_kernel else "user",
                  binary="[kernel.kallsyms]" if in_kernel else frames[-1][0].path, stack=[name for _, name in frames] + in_kernel)
    profile.sample(c, sample["pid"], time, [program[name] for program, name in reversed(frames)],
                   [kernel[name] + 8 for name in reversed(in_kernel)], sample["period"], events[sample["event"]],
                   tid=tid, cpu=sample["cpu"])
    truth.append(sample)
with open("truth.json", "w") as file:
    json.dump(truth, file)
PY
	mount_perffs perf.data
	python3 "$BATS_TEST_DIRNAME/property.py" "$MNT" 1
}

@test "a filter has the profile's directories, takes further filters, and is never listed" {
	shop_capture perf.data
	mount_perffs perf.data
	assert_text "$MNT/where/comm=shop/time=1s..3s/events/cycles/folded" <<'END'
shop;main;parse;do_syscall;vfs_read 20
shop;main;walk;walk;walk 30
END
	assert_text "$MNT/where/pid=9/summary" <<'END'
samples: 2
samples.cycles: 1
samples.page-faults: 1
samples.dummy: 0
clock: perf
start_time: 5000000000
end_time: 6000001999
duration: 1000001999
END
	assert_text "$MNT/where/tid=8/processes/7/threads" <<<'tid=8 samples=1 comm=worker'
	[[ ! -e $MNT/where/tid=8/processes/9 ]]
	cmp "$MNT/where/pid=9/cpu=0/events/cycles/attr" "$MNT/attrs/0"
	assert_prints find "$MNT/where" -mindepth 1 -printf '%P\n' <<<README
	assert_prints find "$MNT/where/pid=7" -name '*=*' ! -name pid=7 </dev/null
}

@test "a filter that keeps nothing has empty views" {
	shop_capture perf.data
	mount_perffs perf.data
	local filter
	for filter in pid=1 time=1s..1s time=..0 time=100s.. 'function=*/mode=kernel/mode!=kernel'; do
		assert_equal "$(samples_under "$filter")" 0
		assert_text "$MNT/where/$filter/profile/folded" </dev/null
		assert_text "$MNT/where/$filter/profile/script.txt" </dev/null
		assert_equal "$(cat "$MNT/where/$filter/profile/"{top,samples.tsv} | wc -l)" 2
		grep -rq . "$MNT/where/$filter"
	done
}

@test "a malformed filter fails with EINVAL, and perffs cat says why" {
	shop_capture perf.data
	mount_perffs perf.data
	local filter
	for filter in pid= pid=x pid=1,,2 pid=5-3 pid=99999999999 'cpu=1 ' comm= comm=50% comm=%g0 mode=guest time=1s \
		time=1.5..2 time=1..2 time=..5 time=100..200ms time=2s..1s time=1h.. time=99999999999999999999.. time=..20000000000s; do
		assert_refusal 1 "${filter%%=*} takes a value such as" "$PERFFS" cat perf.data "where/$filter/summary"
		assert_refusal 1 'Invalid argument' cat "$MNT/where/$filter/summary"
	done
	assert_refusal 1 'colour=red: .* the keys are pid, tid' "$PERFFS" cat perf.data where/colour=red/summary
	assert_refusal 1 'limit is 64 filters' "$PERFFS" cat perf.data "where/$(printf 'pid=7/%.0s' {0..64})summary"
	assert_refusal 1 'No such file' cat "$MNT/where/.git"
}

@test "a sample without a field is kept only by the filter that asks for the others" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip")
c.sample(ip=1)
PY
	mount_perffs perf.data
	assert_equal "$(samples_under time=..) $(samples_under cpu=0) $(samples_under pid=0)" '0 0 0'
	assert_equal "$(samples_under 'time!=..') $(samples_under 'cpu!=0') $(samples_under pid=-1)" '1 1 1'
}

@test "the links in profile/ lead to the event with the most samples, under a filter too" {
	shop_capture perf.data
	mount_perffs perf.data
	assert_prints readlink "$MNT/profile/"{top,folded,flamegraph.svg} "$MNT"/where/{time=5s..,pid=1}/profile/top <<'END'
../events/cycles/top
../events/cycles/folded
../events/cycles/flamegraph.svg
../events/page-faults/top
../events/cycles/top
END
}

@test "perffs cat and ls follow links, and take globs" {
	shop_capture perf.data
	assert_prints "$PERFFS" cat perf.data 'where/function=w*/profile/folded' 'where/pid=9/events/*/fold?d' <<'END'
shop;main;walk;walk;walk 30
shop;main;parse 40
shop;walk 3
END
	assert_prints "$PERFFS" ls perf.data 'events/*/top' <<<$'events/cycles/top\nevents/page-faults/top'
	"$PERFFS" ls perf.data 'processes/[79]' >listed
	assert_line listed processes/7: processes/9: page-faults.folded
	assert_refusal 1 'events/\*/nothing: no such file' "$PERFFS" cat perf.data 'events/*/nothing'
}

@test "a program gets filtered stacks from the library" {
	shop_capture perf.data
	assert_prints "${PERFFS%/*}/docs/example-stacks" perf.data 'pid=7/time=2s..' <<'END'
cycles: thread 7 (shop), weight 20
	vfs_read in [kernel.kallsyms]
	do_syscall in [kernel.kallsyms]
	parse in /opt/shop
	main in /opt/shop
cycles: thread 8 (worker), weight 10
	[lib.so] in /no/such/lib.so
	serve in /opt/shop
	[unknown] in no file
END
	assert_equal "$("${PERFFS%/*}/docs/example-stacks" perf.data | grep -c thread)" 6
	assert_refusal 1 'time takes a value' "${PERFFS%/*}/docs/example-stacks" perf.data time=yesterday
}

@test "results that were dropped from the cache come out the same" {
	shop_capture perf.data
	mount_perffs perf.data
	local held
	exec {held}<"$MNT/where/pid=7/profile/top"
	assert_equal "$(cat "$MNT"/where/time=..{1..300}s/profile/top | grep -c '^self')" 300
	assert_same <("$PERFFS" cat perf.data where/pid=7/profile/top) - <&"$held"
	exec {held}<&-
}
