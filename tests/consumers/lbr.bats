#!/usr/bin/env bats
# events/NAME/lbr/, on made-up branch stacks. optimisers.bats feeds it to the real tools.

load ../helpers

# lbr_capture [BRANCH_SAMPLE_TYPE] <<'PY': sample(pid, *entries) takes them from the oldest.
lbr_capture() {
	{
		cat <<'PY'
from builder import profile
from builder.sample import branch
c.event("cycles", sample_type="ip tid time period branch_stack", branch_sample_type=ARGS[0])
kernel = profile.kernel(c, ["entry"])
lib = profile.Program(c, "/opt/lib.so", ["copy"]).map(7, 0x7000000)
app = profile.Program(c, "/opt/app", ["main", "work"]).map(7, 0x400000)
main, work, copy = app["main"], app["work"], lib["copy"]
def sample(pid, *entries, ip=work):
    c.sample(pid=pid, ip=ip, time=len(c.records), period=1000, branch_stack=entries[::-1])
PY
		cat
	} | build_capture perf.data "${1:-any}"
	mount_perffs perf.data
	LBR=$MNT/events/cycles/lbr
}

check_counts() {
	lbr_capture <<'PY'
loop = branch(work + 8, work)
sample(7, branch(0, 0), branch(main, work - 16), loop, branch(work + 8, work, mispred=1), branch(work + 12, copy - 16))
sample(7, loop, branch(work + 12, kernel["entry"]), branch(kernel["entry"] + 4, 0x99), ip=main)
PY
	assert_text "$LBR/branches" <<'END'
count	mispredicted	from	to	from_symbol	from_binary	to_symbol	to_binary
3	1	0x118	0x110	work	/opt/app	work	/opt/app
1	0	0x10	0x100	main	/opt/app	work	/opt/app
1	0	0x11c	0x0	work	/opt/app	copy	/opt/lib.so
1	0	0x11c	0xffffffff81000100	work	/opt/app	entry	[kernel.kallsyms]
1	0	0xffffffff81000104	0x99	entry	[kernel.kallsyms]	[unknown]	[unknown]
END
	assert_text "$LBR/app.autofdo" <<'END'
3
100-118:1
110-118:1
110-11c:2
2
10:1
110:1
3
10->100:1
118->110:3
11c->0:2
// build_id: 0x0000000000000000000000000000000000000000
// /opt/app

END
}

@test "each entry is counted once, and the code between two of them as a range" {
	in_both_orders check_counts
}

@test "without the ELF file there is no profile for BOLT, whose addresses only it tells" {
	check_counts
	assert_prints ls "$LBR" <<<$'_kernel.kallsyms_.autofdo\napp.autofdo\nbranches'
}

@test "processes that map a binary at different addresses add up, and a filter keeps them apart" {
	lbr_capture <<'PY'
sample(7, *[branch(work + 8, work)] * 3)
moved = app.map(9, 0x5550000)["work"]
sample(9, *[branch(moved + 8, moved)] * 5, ip=moved)
PY
	assert_line "$LBR/app.autofdo" 110-118:6 '118->110:8' 110:2
	assert_line "$MNT/where/pid=9/events/cycles/lbr/app.autofdo" 110-118:4 '118->110:5' 110:1
	assert_match "$MNT/where/pid!=9/events/cycles/lbr/branches" '^3	0	0x118	0x110	'
}

@test "ranges that cannot have run are left out" {
	lbr_capture <<'PY'
big = 0x10000000
c.mmap2(7, 7, big, 0x400000, 0, "/opt/big", time=1)
sample(7, branch(big, big + 0x20), branch(big + 0x10, big + 0x30), branch(big + 0x200000, big + 0x40), branch(big + 0x48, copy))
# Some processors repeat the newest entry.
sample(7, *[branch(big + 0x5000, big + 0x50)] * 2)
sample(7, branch(big + 1, big + 0x60), branch(big + 0x64, big + 0x68, spec=1), branch(big + 0x6c, big))
PY
	assert_prints grep -E '^[0-9a-f]+-[0-9a-f]+:' "$LBR/big.autofdo" <<<$'40-48:1\n60-6c:1'
	assert_no_match "$LBR/branches" '	0x64	'
}

@test "stacks of some kinds of branch tell no ranges, and call stacks are no branches" {
	lbr_capture any_call <<<'sample(7, branch(main, work - 16), branch(work, copy - 16))'
	assert_prints ls "$LBR" <<<branches
	assert_equal "$(wc -l <"$LBR/branches")" 3
	rm perf.data
	lbr_capture 'user call_stack' <<<'sample(7, branch(main, work - 16))'
	[[ -e $MNT/events/cycles/top && ! -e $LBR ]]
}

@test "more branches than a thread or a chunk holds are all there, once" {
	lbr_capture <<'PY'
c.mmap2(7, 7, 0x10000000, 0x400000, 0, "/opt/big", time=1)
for first in list(range(0x10000000, 0x10000000 + 8 * 70000, 8000)) * 2:
    sample(7, *(branch(at, at + 4) for at in range(first, first + 8000, 8)))
PY
	assert_equal "$(grep -c '^2	0	0x' "$LBR/branches")" 70000
	assert_equal "$(wc -l <"$LBR/branches")" 70001
	assert_equal "$(grep -cE '^[0-9a-f]+-[0-9a-f]+:2$' "$LBR/big.autofdo")" $((70 * 999))
}

@test "a return from the kernel starts a range, but is no call for BOLT" {
	compile_program spin -no-pie
	build_capture perf.data <<'PY'
from builder.sample import branch
from builder.symbols import PID, Elf
c.event("cycles", sample_type="ip tid time period branch_stack", branch_sample_type="user any")
hot = Elf("spin").map(c, base=0, time=1).at("hot")
for hidden in 0xffffffff81000000, 2 ** 64 - 1, 0:
    c.sample(pid=PID, ip=hot, time=2, branch_stack=[branch(hot + 9, hot + 5, mispred=hidden == 0), branch(hidden, hot)])
open("expected", "w").write(f"F {hot:x} {hot + 9:x} 3\nB {hot + 9:x} {hot + 5:x} 3 1\n")
PY
	mount_perffs perf.data
	assert_same expected "$MNT/events/cycles/lbr/spin.bolt"
}
