#!/usr/bin/env bats
# The files that say where the time went, on captures whose every frame is known.

load ../helpers
load profile

check_folded() {
	shop_capture perf.data
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<'END'
shop;main;parse 140
shop;main;parse;do_syscall;vfs_read 20
shop;main;walk;walk;walk 30
worker;[unknown];serve;[lib.so] 10
END
	assert_text "$MNT/events/page-faults/folded" <<<"shop;walk 3"
	assert_no_problems
}

@test "folded has each event's stacks, weighted by period, and a sample with no call chain has its ip" {
	in_both_orders check_folded
}

@test "an event with no samples has no stack views" {
	shop_capture perf.data
	mount_perffs perf.data
	run ls "$MNT/events/dummy"
	[[ $status == 0 && $output != *folded* && $output != *top* && $output != *svg* ]]
}

@test "top counts a recursive function once a sample, and unknown frames by binary" {
	shop_capture perf.data
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/top" <<'END'
self%	self	total%	total	symbol	binary	samples
70.00%	140	80.00%	160	parse	/opt/shop	2
15.00%	30	15.00%	30	walk	/opt/shop	1
10.00%	20	10.00%	20	vfs_read	[kernel.kallsyms]	1
5.00%	10	5.00%	10	[lib.so]	/no/such/lib.so	1
0.00%	0	95.00%	190	main	/opt/shop	0
0.00%	0	10.00%	20	do_syscall	[kernel.kallsyms]	0
0.00%	0	5.00%	10	[unknown]	[unknown]	0
0.00%	0	5.00%	10	serve	/opt/shop	0
END
}

@test "binaries has a row for each mapped file, and one for addresses in none" {
	shop_capture perf.data
	mount_perffs perf.data
	assert_text <(tr '\t' '|' <"$MNT/profile/binaries") <<'END'
status|samples|recorded_id|found_id|name|found_at
ok|4|||/opt/shop|[capture]
missing|1|abababababababababababababababababababab||/no/such/lib.so|
ok|1|||[kernel.kallsyms]|[capture]
missing|0|||/no/such/unused.so|
missing|0|||[unknown]|
END
}

@test "script.txt is in time order, in perf's columns" {
	shop_capture perf.data
	mount_perffs perf.data
	assert_text <(sed -n '1,4p;10,20p;$p' "$MNT/profile/script.txt" | sed 's/ $/ ./') <<'END'
shop     7 [001]     1.000000:        100      cycles: .
	             110 parse+0x10 (/opt/shop)
	              10 main+0x10 (/opt/shop)


shop     7 [000]     3.000000:         20      cycles: .
	ffffffff81000204 vfs_read+0x4 ([kernel.kallsyms])
	ffffffff81000108 do_syscall+0x8 ([kernel.kallsyms])
	             110 parse+0x10 (/opt/shop)
	              10 main+0x10 (/opt/shop)

worker     8 [000]     4.000000:         10      cycles: .
	            1010 [unknown] (/no/such/lib.so)
	             310 serve+0x10 (/opt/shop)
	              99 [unknown] ([unknown])
            shop     9     6.000001:          3 page-faults:            400210 walk+0x10 (/opt/shop)
END
}

@test "samples.tsv has a row for each sample, with an empty column for what was not recorded" {
	shop_capture perf.data
	mount_perffs perf.data
	assert_text <(tr '\t' '|' <"$MNT/profile/samples.tsv") <<'END'
time|cpu|pid|tid|comm|event|period|ip|binary|symbol|stack|address|source
1000000000|1|7|7|shop|cycles|100|0000000000400110|/opt/shop|parse|main;parse|0000000000000110|
2000000000|0|7|7|shop|cycles|30|0000000000400210|/opt/shop|walk|main;walk;walk;walk|0000000000000210|
3000000000|0|7|7|shop|cycles|20|ffffffff81000204|[kernel.kallsyms]|vfs_read|main;parse;do_syscall;vfs_read|ffffffff81000204|
4000000000|0|7|8|worker|cycles|10|00007f0000000010|/no/such/lib.so|[unknown]|[unknown];serve;[lib.so]|0000000000001010|
5000000000|0|9|9|shop|cycles|40|0000000000400110|/opt/shop|parse|main;parse|0000000000000110|
6000001999||9|9|shop|page-faults|3|0000000000400210|/opt/shop|walk|walk|0000000000000210|
END
}

@test "a process has its name, threads, maps and stacks, and a child has its parent's maps" {
	shop_capture perf.data
	mount_perffs perf.data
	cd "$MNT/processes"
	assert_equal "$(echo */*)" \
		"7/comm 7/cycles.folded 7/maps 7/threads 9/comm 9/cycles.folded 9/maps 9/page-faults.folded 9/threads"
	assert_text 7/comm <<<shop
	assert_text 7/threads <<'END'
tid=7 samples=3 comm=shop
tid=8 samples=1 comm=worker
END
	assert_text 9/maps <<'END'
00400000-00400400 r-xp 00000000 08:01 1234                               /opt/shop
7f0000000000-7f0000002000 r-xp 00001000 00:00 0                          /no/such/lib.so
7f0000100000-7f0000101000 r-xp 00000000 00:00 0                          /no/such/unused.so
END
	assert_text 9/cycles.folded <<<"shop;main;parse 40"
	assert_equal "$(weight_of 7/cycles.folded)" 160
	[[ ! -e 8 && ! -e 07 && ! -e +7 && ! -e 7x && ! -e 4294967303 ]]
}

@test "samples of a process that no record names are kept, under its number" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid time", sample_period=500)
c.sample(ip=0x10, pid=41, tid=42, time=1)
c.sample(ip=0x10, pid=0, time=2, mode="kernel")
c.sample(ip=0x10, pid=-1, time=3)
PY
	mount_perffs perf.data
	assert_text "$MNT/processes/41/cycles.folded" <<<":42;[unknown] 500"
	assert_text "$MNT/processes/41/threads" <<<"tid=42 samples=1"
	assert_text <(cat "$MNT"/processes/{-1,0,41}/comm) <<<$':-1\nswapper\n:41'
	assert_equal "$(weight_of "$MNT"/processes/*/cycles.folded)" 1500
}

@test "an address means what was mapped there at the sample's time, whatever the order in the file" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
old = profile.Program(c, "/old", ["old_a", "old_b", "old_c"])
new = profile.Program(c, "/new (deleted)", ["new_b"])
stack = [0x1210, 0x1110, 0x1010]
profile.sample(c, 7, 30, stack, period=4)
c.comm(7, 7, "second", time=25)
new.map(7, 0x1100, time=20)
old.map(7, 0x1000, time=10)
c.comm(7, 7, "first", time=1)
c.fork(8, 7, 8, 7, time=12)
profile.sample(c, 7, 15, stack, period=2)
profile.sample(c, 7, 5, stack, period=1)
profile.sample(c, 8, 40, stack, period=8)
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<'END'
first;[unknown];[unknown];[unknown] 1
first;old_a;old_b;old_c 10
second;old_a;new_b;old_c 4
END
	assert_text <(tr -s ' ' <"$MNT/processes/7/maps") <<'END'
00001000-00001100 r-xp 00000000 00:00 0 /old
00001100-00001200 r-xp 00000000 00:00 0 /new (deleted)
00001200-00001300 r-xp 00000200 00:00 0 /old
END
}

@test "one call chain, sampled again and again, follows its process, thread, event and mappings" {
	build_capture perf.data <<'PY'
from builder import profile
events = [c.event(name, sample_type=profile.WITH_CHAINS) for name in ("cycles", "misses")]
one, two, three = (profile.Program(c, "/" + name, [name]) for name in ("one", "two", "three"))
one.map(7, 0x1000)
two.map(9, 0x1000)
three.map(7, 0x1000, time=1000)
for tid, name in (7, "app"), (8, "worker"), (9, "app"):
    c.comm(9 if tid == 9 else 7, tid, name, time=1)
for time in range(5, 2000, 10):
    for pid, tid in (7, 7), (7, 8), (9, 9):
        for weight, event in enumerate(events, 1):
            profile.sample(c, pid, time, [0x1010], tid=tid, event=event, period=weight)
PY
	mount_perffs perf.data
	assert_equal "$(xargs <"$MNT/events/cycles/folded")" "app;one 100 app;three 100 app;two 200 worker;one 100 worker;three 100"
	assert_equal "$(xargs <"$MNT/processes/7/misses.folded")" "app;one 200 app;three 200 worker;one 200 worker;three 200"
}

@test "a sample just past its neighbour's mapping is not named from that file" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
app = profile.Program(c, "/app", ["main"]).map(7, 0x1000)
middle = app.start + profile.FUNCTION_SIZE // 2
for time in range(10, 210):
    if time == 110:
        profile.Program(c, "/patch", ["patch"]).map(7, middle, time=time)
    for address in middle - 1, middle:
        profile.sample(c, 7, time, [address])
PY
	mount_perffs perf.data
	assert_equal "$(xargs <"$MNT/events/cycles/folded")" ":7;main 300 :7;patch 100"
}

@test "maps leaves out what an exec unmapped, and a pid that is used again keeps both lives' stacks" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
shell = profile.Program(c, "/shell", ["prompt"])
tool = profile.Program(c, "/tool", ["work"])
c.comm(1, 1, "shell", time=1)
shell.map(1, 0x1000, time=2)
c.fork(7, 1, 7, 1, time=3)
profile.sample(c, 7, 4, shell.chain("prompt"))
c.exit(7, 1, 7, 1, time=5)
c.fork(7, 1, 7, 1, time=6)
c.comm(7, 7, "tool", exec=True, time=7)
tool.map(7, 0x5000, time=8)
c.fork(9, 7, 9, 7, time=9)
profile.sample(c, 7, 10, tool.chain("work"), period=2)
c.comm(7, 7, "tool", exec=True, time=11)
tool.map(7, 0x5000, time=12)
PY
	mount_perffs perf.data
	assert_text "$MNT/processes/7/comm" <<<tool
	assert_text "$MNT/processes/7/cycles.folded" <<<$'shell;prompt 1\ntool;work 2'
	assert_equal "$(awk '{ print $NF }' "$MNT"/processes/{1,7,9}/maps | xargs)" "/shell /tool /tool"
}

@test "a mapping alone makes a process, but the kernel's does not" {
	build_capture user.data <<<'c.event("cycles"); c.mmap(7, 7, 0x1000, 0x1000, 0, "/a")'
	build_capture kernel.data <<<'c.event("cycles"); c.mmap(-1, 0, 0x1000, 0x1000, 0, "[kernel.kallsyms]", mode="kernel")'
	"$PERFFS" cat user.data processes/7/maps | grep -q ' /a$'
	run -1 "$PERFFS" ls kernel.data processes
}

@test "a JIT map that is mapped twice by name names each address for itself" {
	mkdir symfs
	printf '10000 100 first\n50000 100 second\n' >symfs/perf-7.map
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid")
for address in 0x10000, 0x50000:
    c.mmap2(7, 7, address, 0x1000, 0, "/tmp/perf-7.map")
    c.sample(ip=address + 16, pid=7)
PY
	assert_text <("$PERFFS" cat -o symfs=symfs perf.data events/cycles/folded) <<<$':7;first 1\n:7;second 1'
}

@test "JIT mappings that share a name and an offset keep their own names" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
c.dso(profile.ELF_FILE, 1, 0, "perf.data_jit_app_cache:0-99")
for address, name in (0x1000, "first"), (0x2000, "second"):
    c.symbol(address, 0x100, 1, name)
    c.mmap2(7, 7, address, 0x100, 0, "perf.data_jit_app_cache:0-99", prot=0x4000, time=1)
profile.sample(c, 7, 2, [0x2010, 0x1010])
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<<":7;first;second 1"
}

@test "Android's interpreter frames are left out beside Java methods, but not from script.txt" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
art = profile.Program(c, "/apex/lib64/libart.so", ["Invoke", "Execute", "art_jni_trampoline", "Wait", "Collect"]).map(7, 0x1000)
dex = profile.Program(c, "/app/base.vdex", ["App.run", "App.loop"]).map(7, 0x2000)
jit = profile.Program(c, "perf.data_jit_app_cache:0-99", ["App.loop"]).map(7, 0x3000)
libc = profile.Program(c, "/lib64/libc.so", ["start", "futex"]).map(7, 0x4000)
stack = [libc["start"], art["Invoke"], art["Execute"], dex["App.run"], art["Execute"], dex["App.loop"], art["Invoke"],
         jit["App.loop"], art["art_jni_trampoline"], art["Wait"], libc["futex"]]
profile.sample(c, 7, 2, stack[::-1])
profile.sample(c, 7, 3, [art["Collect"], libc["start"]])
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<'END'
:7;start;App.run;App.loop;Wait;futex 1
:7;start;Collect 1
END
	assert_equal "$(grep -c Execute "$MNT/profile/script.txt")" 2
}

check_deferred() {
	build_capture perf.data <<'PY'
from builder import CONTEXT_KERNEL, CONTEXT_USER_DEFERRED, profile
c.event("cycles", sample_type=profile.WITH_CHAINS, defer_callchain=1)
kernel = profile.kernel(c, ["read", "write"])
app = profile.Program(c, "/app", ["main", "load", "save"]).map(7, 0x1000)
def deferred(tid, time, name, cookie):
    chain = [CONTEXT_KERNEL, kernel[name], CONTEXT_USER_DEFERRED, cookie]
    c.sample(ip=kernel[name], pid=7, tid=tid, time=time, period=time, mode="kernel", callchain=chain)
c.callchain_deferred(app["main"], app.chain("main", "save"), pid=7, tid=8, time=50)
deferred(7, 10, "read", app["main"])
deferred(7, 20, "read", app["main"])
deferred(8, 40, "write", app["main"])
deferred(7, 80, "write", app["load"])
c.callchain_deferred(app["main"], app.chain("main", "load"), pid=7, tid=7, time=30)
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<'END'
:7;[truncated];write 80
:7;main;load;read 30
:8;main;save;write 40
END
	assert_equal "$(grep -c 'load+0x10' "$MNT/profile/script.txt")" 2
	assert_match "$MNT/problems" 'kind=missing area=stack subject=cycles cause="1 of .*never came'
}

@test "deferred call chains join their samples by thread and cookie, and one that never came is a problem" {
	in_both_orders check_deferred
}

@test "simpleperf's call-chain records replace a shorter user part" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
kernel = profile.kernel(c, ["read"])
app = profile.Program(c, "/app", ["main", "load", "save"]).map(7, 0x1000)
c.callchain(7, 7, 0, 10, app.chain("load"), [0])
c.callchain(7, 7, 2, 10, app.chain("main", "load"), [0, 0])
profile.sample(c, 7, 10, app.chain("load"), [kernel["read"]])
profile.sample(c, 7, 10, app.chain("save"), tid=8)
c.callchain(7, 7, 2, 20, app.chain("load"), [0])
profile.sample(c, 7, 20, app.chain("main", "save"))
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<'END'
:7;main;load;read 1
:7;main;save 1
:8;save 1
END
}

@test "of many call-chain records for one sample, the first of the longest counts" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
app = profile.Program(c, "/app", ["main", "load", "save"]).map(7, 0x1000)
for time in range(1, 41):
    for n in range(40):
        names = ["main", "load", "save"] if n == time - 1 else ["main", "save", "save"] if n >= time else ["main", "save"]
        c.callchain(7, 7, 2, time, app.chain(*names), [0] * len(names))
    profile.sample(c, 7, time, app.chain("save"))
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<<":7;main;load;save 40"
}

@test "a branch stack of calls is the user part of its sample" {
	build_capture perf.data <<'PY'
from builder import branch, profile
c.event("cycles", sample_type=profile.WITH_CHAINS + " branch_stack", branch_sample_type="call_stack")
app = profile.Program(c, "/app", ["main", "load", "parse"]).map(7, 0x1000)
calls = [branch(app["load"], app["parse"] - 16), branch(app["main"], app["load"] - 16)]
profile.sample(c, 7, 10, app.chain("parse"), branch_stack=calls)
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<<":7;main;load;parse 1"
}

@test "a stack dump without its registers has only the ip, and problems says so" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS + " regs_user stack_user", sample_regs_user=1)
app = profile.Program(c, "/app", ["main", "load"]).map(7, 0x1000)
for time in 10, 20:
    c.sample(ip=app["load"], pid=7, time=time, period=1, regs_user=[1], stack_user=bytes(64))
profile.sample(c, 7, 30, app.chain("main", "load"))
PY
	mount_perffs perf.data
	assert_text "$MNT/events/cycles/folded" <<<$':7;[truncated];load 2\n:7;main;load 1'
	assert_match "$MNT/problems" 'kind=unsupported area=stack subject=cycles cause="2 of 3 stacks \(66.67%\) are truncated'
}

@test "names from the capture add no frame, column or line" {
	odd_capture perf.data
	mount_perffs perf.data
	assert_text "$MNT"/events/*/folded <<'END'
\"x\x3b\t\n\xff;\"quoted\" ]]> &amp\x3b 1
</text><script>;a\x3bb;tab\there;line\nbreak;\"quoted\" ]]> &amp\x3b;v<int>::operator,(é) 3
END
	assert_equal "$(awk -F '\t' '{ print NF }' "$MNT/profile/samples.tsv" | xargs)" "13 13 13"
	assert_equal "$(awk -F '\t' '{ print NF }' "$MNT/profile/binaries" | xargs)" "6 6"
	assert_equal "$(awk -F '\t' '{ print NF }' "$MNT"/events/*/top | xargs)" "7 7 7 7 7 7"
	assert_equal "$(wc -l <"$MNT/profile/script.txt")" 10
	assert_line "$MNT/profile/script.txt" $'\t              10 a;b+0x10 (/opt/\\"my\\tapp;\\n)'
	assert_line "$MNT/processes/7/threads" 'tid=8 samples=1 comm="\"x;\t\n\xff"'
	assert_equal "$(wc -l <"$MNT/processes/7/maps")" 1
}

@test "a caller is named by its call, even if that is its function's last instruction" {
	build_capture perf.data <<'PY'
from builder import profile
c.event("cycles", sample_type=profile.WITH_CHAINS)
kernel = profile.kernel(c, ["entry", "handler"])
app = profile.Program(c, "/app", ["launch", "never_called", "serve"]).map(7, 0x1000)
profile.sample(c, 7, 2, [0x1200, 0x1100], [kernel["handler"], kernel["handler"]])
PY
	mount_perffs perf.data
	assert_text "$MNT/profile/folded" <<<':7;launch;serve;entry;handler 1'
	assert_line "$MNT/profile/script.txt" $'\t             100 launch+0x100 (/app)' $'\t             200 serve+0x0 (/app)'
}
