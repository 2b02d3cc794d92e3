#!/usr/bin/env bats
# Every record type but the sample, field by field, in both byte orders.

load ../helpers
load decodes

@test "mappings" {
	decodes <<'END'
c.mmap(-1, 0, 0xffffffff81000000, 0x2000, 0xffffffff81000001, "[kernel.kallsyms]_text", mode="kernel")
c.mmap(7, 8, 0x1000, 0x2000, 0x3000, "/data", data=True, misc=1 << 12)
c.mmap2(7, 8, 0x1000, 0x2000, 0x3000, "/opt/my app", maj=8, min=1, ino=1 << 40, ino_generation=9)
c.mmap2(7, 8, 0x1000, 0x2000, 0, "/id", build_id="00112233445566778899aabbccddeeff", prot=3, flags=0x1001, data=True)
--
mmap: pid=-1 tid=0 mode=kernel addr=0xffffffff81000000 len=0x2000 pgoff=0xffffffff81000001 prot=r-x filename=[kernel.kallsyms]_text
mmap: pid=7 tid=8 mode=user addr=0x1000 len=0x2000 pgoff=0x3000 data=1 parse_timeout=1 prot=r-- filename=/data
mmap2: pid=7 tid=8 mode=user addr=0x1000 len=0x2000 pgoff=0x3000 maj=8 min=1 ino=1099511627776 ino_generation=9 \
flags=0x2 prot=r-x filename="/opt/my app"
mmap2: pid=7 tid=8 mode=user addr=0x1000 len=0x2000 pgoff=0x0 flags=0x1001 data=1 prot=rw- \
build_id=00112233445566778899aabbccddeeff filename=/id
END
}

@test "tasks" {
	decodes <<'END'
c.comm(7, 8, "app")
c.comm(7, 7, "12345678", exec=True)
c.exit(1, 2, 3, 4, time=1 << 33)
c.fork(1, 2, 3, 4, time=5, synthesized=True)
c.namespaces(7, 8, [(n, 10 + n) for n in range(7)])
c.cgroup(5, "/user.slice")
c.switch()
c.switch(out=True, preempt=True)
c.switch_cpu_wide(-1, 9, out=True)
--
cgroup: mode=user cgroup=5 path=/user.slice
comm: pid=7 tid=8 mode=user comm=app
comm: pid=7 tid=7 mode=user exec=1 comm=12345678
exit: time=8589934592 pid=1 tid=3 mode=user ppid=2 ptid=4
fork: time=5 pid=1 tid=3 mode=user ppid=2 ptid=4 exec=1
namespaces: pid=7 tid=8 mode=user ns.net.dev=0 ns.net.ino=10 ns.uts.dev=1 ns.uts.ino=11 ns.ipc.dev=2 ns.ipc.ino=12 \
ns.pid.dev=3 ns.pid.ino=13 ns.user.dev=4 ns.user.ino=14 ns.mnt.dev=5 ns.mnt.ino=15 ns.cgroup.dev=6 ns.cgroup.ino=16
switch: mode=user direction=in
switch: mode=user preempt=1 direction=out
switch_cpu_wide: mode=user next_prev_pid=-1 next_prev_tid=9 direction=out
END
}

@test "losses, throttling and counter values" {
	ONLY_PROBLEM='area=losses' decodes <<'END'
c.event("cycles", sample_id_all=0, read_format="total_time_enabled total_time_running id lost")
c.lost(100, 12)
c.lost_samples(13, misc=1 << 15)
c.read(7, 8, [counter(1, id=100, lost=2)], time_enabled=3, time_running=4)
c.throttle(5, 100, 6)
c.unthrottle(7, 100, 8)
--
lost: mode=user id=100 event=cycles lost=12
lost_samples: mode=user lost=13 bpf=1
read: pid=7 tid=8 mode=user read.time_enabled=3 read.time_running=4 read.value=1 read.id=100 read.lost=2
throttle: time=5 mode=user id=100 stream_id=6 event=cycles
unthrottle: time=7 mode=user id=100 stream_id=8 event=cycles
END
}

@test "kernel code and deferred call chains" {
	decodes <<'END'
c.bpf_event(1, 33, bytes(range(8)), flags=2, mode="unknown")
c.callchain_deferred(0xc00c1e, [CONTEXT_USER, 0x1000])
c.ksymbol(0xffffffffc0000000, 0x40, "bpf_prog_x", flags=1, mode="unknown")
c.text_poke(0xffffffff81000000, b"\x90\x90", b"\xe9\x01\x02", mode="kernel")
--
bpf_event: bpf_type=prog_load flags=0x2 prog_id=33 tag=0001020304050607
callchain_deferred: mode=user cookie=0xc00c1e callchain=0xfffffffffffffe00,0x1000
ksymbol: addr=0xffffffffc0000000 len=0x40 ksym_type=bpf flags=unregister name=bpf_prog_x
text_poke: mode=kernel addr=0xffffffff81000000 old_len=2 new_len=3 old_bytes=9090 new_bytes=e90102
END
}

@test "hardware trace" {
	decodes <<'END'
c.aux(0x100, 64, mode="unknown")
c.aux(0x140, 32, flags=0x105, mode="unknown")
c.aux_output_hw_id(0x10, mode="unknown")
c.auxtrace(bytes(16), offset=0x100, reference=0xabc, idx=1, tid=-1, cpu=2)
c.auxtrace_error(1, 2, 3, 4, 5, 0x1000, "old form", fmt=0)
c.auxtrace_error(1, 2, -1, 4, 5, 0x1000, "timed", time=6)
c.auxtrace_error(1, 2, 3, 4, 5, 0x1000, "guest", fmt=2, time=6, machine_pid=7, vcpu=8)
c.auxtrace_info(4, [9, 1 << 32])
c.itrace_start(7, 8, mode="unknown")
--
aux: aux_offset=0x100 aux_size=64 flags=""
aux: aux_offset=0x140 aux_size=32 flags=truncated,partial pmu_format=1
aux_output_hw_id: hw_id=0x10
auxtrace: cpu=2 tid=-1 size=16 aux_offset=0x100 reference=0xabc idx=1
auxtrace_error: cpu=3 pid=4 tid=5 error_type=1 code=2 ip=0x1000 msg="old form"
auxtrace_error: cpu=-1 pid=4 tid=5 error_type=1 code=2 ip=0x1000 time=6 msg=timed
auxtrace_error: cpu=3 pid=4 tid=5 error_type=1 code=2 ip=0x1000 time=6 machine_pid=7 vcpu=8 msg=guest
auxtrace_info: auxtrace_type=arm_spe priv=0x9,0x100000000
itrace_start: pid=7 tid=8
END
}

@test "sample_id, in each event's own layout" {
	decodes <<'END'
first = c.event("first", sample_type="identifier tid time")
second = c.event("second", sample_type="identifier ip tid time id stream_id cpu")
c.comm(7, 8, "synthesized", trailer="zero")
c.comm(7, 8, "bare", trailer=False)
c.comm(7, 8, "app", event=second, time=5, stream_id=6, cpu=3)
c.fork(9, 7, 10, 8, time=5, sample_id={"time": 6})
c.ksymbol(0x1000, 1, "inflated", time=4, pid=1, junk=b"\xee" * 24)
c.switch(event=second, pid=-1, tid=-1, time=9, cpu=1)
--
comm: pid=7 tid=8 mode=user comm=synthesized
comm: pid=7 tid=8 mode=user comm=bare
comm: time=5 cpu=3 pid=7 tid=8 mode=user id=200 stream_id=6 event=second comm=app
fork: time=5 pid=9 tid=10 sample_time=6 sample_pid=7 sample_tid=8 mode=user id=100 event=first ppid=7 ptid=8
ksymbol: time=4 pid=1 tid=1 mode=user id=100 event=first addr=0x1000 len=0x1 ksym_type=bpf flags="" name=inflated
switch: time=9 cpu=1 pid=-1 tid=-1 mode=user id=200 stream_id=0 event=second direction=in
END
}

@test "CPU maps in each encoding, thread maps and the ID index" {
	decodes <<'END'
c.cpu_map([-1])
c.cpu_map([1, 300])
c.cpu_map([0, 9, 33], "mask32")
c.cpu_map([0, 9, 33, 70], "mask64")
c.cpu_map([-1, 2, 3, 260], "range")
c.id_index([(100, 0, 1, -1), (101, 1, -1, 7)])
c.id_index([(100, 0, 1, -1)], guests=[(55, 2)])
c.thread_map([(7, "sixteen-letters!"), (-1, "")])
--
cpu_map: cpus=-1
cpu_map: cpus=1,300
cpu_map: cpus=0,9,33
cpu_map: cpus=0,9,33,70
cpu_map: any_cpu=1 start_cpu=2 end_cpu=260
id_index: entries.id=100,101 entries.idx=0,1 entries.cpu=1,-1 entries.tid=-1,7
id_index: entries.id=100 entries.idx=0 entries.cpu=1 entries.tid=-1 entries.machine_pid=55 entries.vcpu=2
thread_map: threads.0.pid=7 threads.0.comm=sixteen-letters! threads.1.pid=-1 threads.1.comm=""
END
}

@test "perf stat" {
	decodes <<'END'
c.stat(100, 1, 2, 1 << 40, 4, 5)
c.stat_config([(0, 1), (1, 1000), (2, 1), (3, 2), (9, 9)])
c.stat_round(1, 123)
--
stat: id=100 event=cycles cpu_index=1 thread_index=2 val=1099511627776 ena=4 run=5
stat_config: tag=aggr_mode,interval,scale,aggr_level,unknown_9 val=1,1000,1,2,9
stat_round: round_type=final elapsed=123
END
}

@test "records that describe the recording" {
	decodes <<'END'
c.event_update(100, unit="msec")
c.event_update(100, scale=0.25)
c.event_update(100, name="new name")
c.event_update(100, cpus=[1, 2])
c.finished_init()
c.finished_round()
c.header_build_id("00112233", "/short", mode="kernel")
c.header_build_id("ab" * 16, "/unsized", pid=9, mode="guest_user", sized=False)
c.header_event_type(77, "name")
c.time_conv(31, 1000, 5)
c.time_conv(31, 1000, 5, cycles=6, mask=0xff, cap_zero=1)
--
event_update: id=100 unit=msec
event_update: id=100 scale=0.25
event_update: id=100 name="new name"
event_update: id=100 cpus=1,2
finished_init:
finished_round:
header_build_id: pid=-1 mode=kernel build_id=00112233 filename=/short
header_build_id: pid=9 mode=guest_user build_id=abababababababababababababababab00000000 filename=/unsized
header_event_type: event_id=77 name=name
time_conv: time_shift=31 time_mult=1000 time_zero=5
time_conv: time_shift=31 time_mult=1000 time_zero=5 time_cycles=6 time_mask=0xff cap_user_time_zero=1 cap_user_time_short=0
END
}

@test "a pipe's attrs and features" {
	decodes <<'END'
c.form = "pipe"
c.event(ids=[5, 6], type=1, size=64, sample_type="ip", precise_ip=1)
c.hostname("box")
--
header_attr: attr.type=1 attr.type_name=software attr.size=64 attr.config=0x0 attr.sample_period=1 attr.sample_type=ip \
attr.read_format="" attr.flags=sample_id_all attr.precise_ip=1 attr.wakeup_events=0 attr.config1=0x0 ids=5,6
header_feature: feat_id=3 size=72
header_feature: feat_id=32 size=0
END
}

@test "BPF metadata, with both lengths of the name" {
	decodes <<'END'
c.bpf_metadata("bpf_prog_1234_a_long_name", {"version": "1.0", "built by": "me"})
c.bpf_metadata("p", {"k": ""}, name_size=256)
--
bpf_metadata: prog_name=bpf_prog_1234_a_long_name entries.key="version,built by" entries.value=1.0,me
bpf_metadata: prog_name=p entries.key=k entries.value=""
END
}

@test "scheduler statistics of a CPU" {
	decodes <<'END'
c.schedstat_cpu(1000, 3, 17, range(1, 7), [1 << 40, 8, 9])
--
schedstat_cpu: cpu=3 timestamp=1000 version=17 yld_count=1 array_exp=2 sched_count=3 sched_goidle=4 ttwu_count=5 ttwu_local=6 \
rq_cpu_time=1099511627776 run_delay=8 pcount=9
END
}

schedstat_domains() {
	build_capture perf.data <<'PY'
c.event("cycles")
c.schedstat_domain(1000, 3, 15, 1, range(36))
c.schedstat_domain(1000, 3, 16, 1, range(36))
c.schedstat_domain(1000, 3, 17, 2, range(45))
PY
	mount_perffs perf.data
	jq -c '[.version, .cpu, .domain, .idle_lb_count, .busy_lb_count, .newidle_lb_imbalance, .newidle_lb_imbalance_misfit,
		.newidle_lb_nobusyg, .alb_count, .ttwu_move_balance]' "$MNT/jsonl/schedstat_domain.jsonl" >values.txt
	assert_text values.txt <<'END'
[15,3,1,0,8,19,null,23,24,35]
[16,3,1,8,0,19,null,23,24,35]
[17,3,2,11,0,null,28,32,33,44]
END
	assert_no_problems
}

@test "scheduler statistics of a domain, in each version's order" {
	in_both_orders schedstat_domains
}

@test "simpleperf's records" {
	decodes <<'END'
c.arch("aarch64")
c.callchain(7, 8, 3, 5, [0x10, 0x20], [0x30, 0x40])
c.debug(6, "a note")
c.dso(2, 4, 0x1000, "/system/lib64/libc.so")
c.event_id([(0, 5), (0, 6)])
c.kernel_symbol("ffff T _text\n")
c.symbol(0x1000, 0x20, 4, "main")
c.unwinding_result(1, 2, 3, 4, 5, 6)
c.unwinding_result(1, 2, 3, 4, 5, 6, registers={0: 0xa, 32: 0xb}, stack=b"abc", ips=[0x10], sps=[0x20])
--
callchain: time=5 pid=7 tid=8 chain_type=joined_remote ips=0x10,0x20 sps=0x30,0x40
debug: time=6 text="a note"
dso: dso_type=elf_file dso_id=4 min_vaddr=0x1000 dso_name=/system/lib64/libc.so
event_id: attr_id=0,0 event_id=5,6
kernel_symbol: kallsyms="ffff T _text\n"
symbol: addr=0x1000 len=0x20 dso_id=4 name=main
unwinding_result: time=1 used_time=2 error_code=3 error_addr=0x4 stack_start=0x5 stack_end=0x6 regs_user.abi=64 \
stack_user.size=0 stack_user.dyn_size=0 stack_user.data=""
unwinding_result: time=1 used_time=2 error_code=3 error_addr=0x4 stack_start=0x5 stack_end=0x6 regs_user.abi=64 regs_user.x0=0xa \
regs_user.pc=0xb stack_user.size=8 stack_user.dyn_size=3 stack_user.data=616263 ips=0x10 sps=0x20
END
}

@test "odd text stays on its line, and is valid JSON" {
	decodes <<'END'
for name in ["", "a=b", 'say "hi"', "back\\slash", "two\nlines\t", b"\x1b[2J\x7f", b"bad\xff\xc3", "naïve€", "\x9b", b"hidden\0junk"]:
    c.comm(1, 1, name, mode="unknown")
--
comm: pid=1 tid=1 comm=""
comm: pid=1 tid=1 comm="a=b"
comm: pid=1 tid=1 comm="say \"hi\""
comm: pid=1 tid=1 comm="back\\slash"
comm: pid=1 tid=1 comm="two\nlines\t"
comm: pid=1 tid=1 comm="\x1b[2J\x7f"
comm: pid=1 tid=1 comm="bad\xff\xc3"
comm: pid=1 tid=1 comm=naïve€
comm: pid=1 tid=1 comm="\xc2\x9b"
comm: pid=1 tid=1 comm=hidden
END
}

@test "odd text adds no line to any view" {
	build_capture perf.data <<'PY'
odd = b"x\nforged\x1b\xff"
c.hostname(odd)
c.event(odd)
c.build_id("aa" * 20, odd)
c.mmap(1, 1, 0, 1, 0, odd)
c.sample()
PY
	mount_perffs perf.data
	assert_text "$MNT/filenames" <<<'x\nforged\x1b\xff'
	assert_text "$MNT/buildids" <<<"$(printf 'aa%.0s' {1..20})"' x\nforged\x1b\xff'
	LC_ALL=C run -1 grep -raP --exclude='*.data' --exclude='*.tar' --exclude='*.pprof' '^forged|[\x1b\xff]' "$MNT"
}

longer_than_known() {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip time")
c.sample(ip=1, time=2, junk=bytes.fromhex("1122334455667788"))
c.kernel_record(13, c.u64(5) + bytes.fromhex("aabbccddeeff0011"), time=3)
c.schedstat_cpu(1, 2, 99, [0] * 6, [0, 0, -1])
PY
	mount_perffs perf.data
	assert_match "$MNT/records/sample.txt" ' time=2 .* extra=1122334455667788$'
	assert_match "$MNT/records/lost_samples.txt" ' time=3 .* lost=5 extra=aabbccddeeff0011$'
	assert_match "$MNT/records/schedstat_cpu.txt" ' version=99 .*00ffffffffffffffff'
	for type in sample lost_samples schedstat_cpu; do
		assert_match "$MNT/problems" "\\b$type\\b"
	done
}

@test "bytes past the known fields are shown in hex and named in problems" {
	in_both_orders longer_than_known
}
