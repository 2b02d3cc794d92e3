#!/usr/bin/env bats
load ../helpers
load ../profile/profile

@test "each table under by/ has the weight of its rows, and the filter for each" {
	shop_capture perf.data
	assert_prints "$PERFFS" cat perf.data events/cycles/by/{process,thread,comm,cpu,binary,address} <<'END'
share%	weight	samples	pid	ppid	comm	where
80.00%	160	4	7		shop	pid=7
20.00%	40	1	9	7	shop	pid=9
share%	weight	samples	pid	tid	comm	where
75.00%	150	3	7	7	shop	tid=7
20.00%	40	1	9	9	shop	tid=9
5.00%	10	1	7	8	worker	tid=8
share%	weight	samples	comm	where
95.00%	190	4	shop	comm=shop
5.00%	10	1	worker	comm=worker
share%	weight	samples	cpu	where
50.00%	100	4	0	cpu=0
50.00%	100	1	1	cpu=1
share%	weight	samples	binary	where
85.00%	170	3	/opt/shop	binary=shop
10.00%	20	1	[kernel.kallsyms]	binary=[kernel.kallsyms]
5.00%	10	1	/no/such/lib.so	binary=lib.so
share%	weight	samples	address	symbol	binary
70.00%	140	2	0x110	parse	/opt/shop
15.00%	30	1	0x210	walk	/opt/shop
10.00%	20	1	0xffffffff81000204	vfs_read	[kernel.kallsyms]
5.00%	10	1	0x1010	[lib.so]	/no/such/lib.so
END
	assert_refusal 1 'no such file' "$PERFFS" cat perf.data events/page-faults/by/cpu
}

@test "by/time has round steps, with the empty ones, and finer ones under a filter" {
	shop_capture perf.data
	"$PERFFS" cat perf.data events/cycles/by/time >steps
	assert_equal "$(wc -l <steps)" 42
	assert_line steps $'share%\tweight\tsamples\tstart\tend\twhere' $'50.00%\t100\t1\t0.0\t0.1\ttime=..0.1s' \
		$'0.00%\t0\t0\t0.1\t0.2\ttime=0.1s..0.2s' $'20.00%\t40\t1\t4.0\t4.1\ttime=4.0s..4.1s'
	assert_prints "$PERFFS" cat perf.data where/time=1s..1.1s/events/cycles/by/time <<'END'
share%	weight	samples	start	end	where
100.00%	30	1	1.000	1.001	time=1.000s..1.001s
END
}

@test "a row's filter selects that row alone, whatever its name" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
paths = ["/a/lib.so", "/b/lib.so", "/c/*", "/d/" + "é" * 200, '/e/"$(x)\t;%41']
for pid, path in enumerate(paths, 1):
    program = profile.Program(c, path, ["main"]).map(pid, 0x1000)
    c.comm(pid, 100, path[1:12].encode()[:15], time=10 * pid)
    profile.sample(c, pid, 10 * pid + 1, program.chain("main"), period=1 << pid, tid=100)
profile.sample(c, 9, 0, [0x99], period=1)
PY
	mount_perffs perf.data
	local table weight filter
	for table in process thread comm binary time; do
		awk -F '\t' 'NR > 1 && $2 { print $2, $NF }' "$MNT/events/cycles/by/$table" >rows
		assert_equal "$(wc -l <rows)" 6
		while read -r weight filter; do
			assert_equal "$(weight_of "$MNT/where/$filter/profile/folded")" "$weight"
		done <rows
	done
}

@test "calls counts a stack once for each pair" {
	shop_capture perf.data
	assert_prints "$PERFFS" cat perf.data events/cycles/calls <<'END'
share%	weight	caller	callee
80.00%	160	main	parse
15.00%	30	main	walk
15.00%	30	walk	walk
10.00%	20	do_syscall	vfs_read
10.00%	20	parse	do_syscall
5.00%	10	[unknown]	serve
5.00%	10	serve	[lib.so]
END
}
