#!/usr/bin/env bats
# features/NAME: every layout, and what unknown bytes look like.

load ../helpers
load features

# mount_all FORM: a capture with every feature.
mount_all() {
	build_capture all.data "$1" <<'PY'
from builder import features
c.form = ARGS[0]
c.event("cycles")
c.sample(ip=1, pid=1, time=1, period=1)
c.feature(2, c.build_id_entry("00112233445566778899aabbccddeeff", "/bin/a b", type=0, multiple=64))
features.add_linux_features(c)
features.add_simpleperf_features(c)
if c.form == "pipe":
    # An empty record would end a pipe's features, and padding would pass for a file's content.
    for number in 15, 19, 131:
        c.feature(number, None)
PY
	mount_perffs all.data
	assert_no_problems
}

# in_all_forms FUNCTION: runs it on such a capture in both byte orders, as a file and as a pipe.
in_all_forms() {
	in_both_orders on_all file "$1"
	in_both_orders on_all pipe "$1"
}

on_all() {
	mount_all "$1"
	"$2"
	unmount_perffs "$MNT"
}

check_machine() {
	show hostname osrelease arch nrcpus cpudesc cpuid total_mem cpu_topology numa_topology pmu_mappings cache mem_topology \
		cpu_pmu_caps hybrid_topology pmu_caps cpu_domain_info e_machine cln_size memory_ranges boot_id >shown
	assert_text shown <<'END'
== hostname
box
== osrelease
6.1.0
== arch
x86_64
== nrcpus
available: 3
online: 2
== cpudesc
Some CPU @ 2GHz
== cpuid
GenuineIntel,6,85,4
== total_mem
8589934592
== cpu_topology
sibling_sockets: 0-1
sibling_threads: 0
sibling_threads: 1
cpu: cpu=0 core_id=0 die_id=0 socket_id=0
cpu: cpu=1 core_id=4 die_id=2 socket_id=1
cpu: cpu=2 core_id=-1 die_id=-1 socket_id=-1
sibling_dies: 0
sibling_dies: 1
== numa_topology
node: node=1 mem_total_kb=4000 mem_free_kb=3000 cpus=0-1
== pmu_mappings
pmu: type=4 name=cpu
pmu: type=1 name=software
== cache
version: 1
cache: level=2 line_size=64 sets=1024 ways=16 type=Unified size=1024K cpus=0,2
== mem_topology
version: 1
block_size: 134217728
node: node=0 size=71 blocks=0-2,9,60-70
node: node=1 size=1 blocks=""
== cpu_pmu_caps
branches: 32
pmu_name: skylake
== hybrid_topology
pmu: name=cpu_core cpus=0
pmu: name=cpu_atom cpus=1-2
== pmu_caps
pmu: cpu_core
cpu_core.branches: 32
cpu_core.max_precise: 3
pmu: bare
== cpu_domain_info
schedstat_version: 17
max_sched_domains: 2
cpu: cpu=0 nr_domains=1
domain: cpu=0 domain=0 name=SMT cpumask=03 cpus=0-1
cpu: cpu=2 nr_domains=0
== e_machine
e_machine: 243
e_flags: 0x5
== cln_size
64
== memory_ranges
range: base=0x100000000 length=0xc0000000 node=-1 local_region_id=1 remote_region_id=255
== boot_id
0e8a4f0c-1111-2222-3333-444455556666
END
}

@test "the machine's features are decoded in both byte orders, from files and pipes" {
	in_all_forms check_machine
}

check_recording() {
	show tracing_data build_id version cmdline group_desc auxtrace sample_time clockid compressed clock_data bpf_prog_info bpf_btf >shown
	assert_line shown "byte_order: $BYTE_ORDER-endian"
	sed -i '/^byte_order: /d' shown
	assert_text shown <<'END'
== tracing_data
version: 0.6
long_size: 8
page_size: 4096
header_page: page
header_event: event
format: id=5 size=18 system=ftrace name=print
format: id=316 size=35 system=sched name=sched_switch
kallsyms: ffff T _text
printk: 0x10 : \"hi\"
cmdlines: 1 init
cmdlines: 7 my app
== build_id
entry: pid=-1 mode=user build_id=00112233445566778899aabbccddeeff filename="/bin/a b"
== version
6.1.7
== cmdline
perf record --call-graph=fp sh -c "echo 'a b'\n" ""
== group_desc
group: leader_idx=0 nr_members=1 name={anon_group}
== auxtrace
entry: offset=0x100 size=48
entry: offset=0x200 size=48
== sample_time
first: 5
last: 1099511627776
== clockid
1
== compressed
version: 0
type: zstd
level: 3
ratio: 5
mmap_len: 528384
== clock_data
version: 1
clockid: monotonic
wall_clock_ns: 1711586712640913120
clockid_time_ns: 77
wall: 2024-03-28T00:45:12.640913120Z
== bpf_prog_info
0.name: probe
0.tag: 0102030405060708
0.type: kprobe
0.id: 7
0.jited_prog_len: 2
0.xlated_prog_len: 0
0.load_time: 5000
0.created_by_uid: 1000
0.ifindex: 0
0.netns_dev: 0
0.netns_ino: 0
0.btf_id: 9
0.gpl_compatible: 1
0.jited_prog_insns: 90c3
0.map_ids: 3,4
0.jited_ksyms: 0xffffffffc0001000
== bpf_btf
btf: id=9 size=3 data=9feb01
END
	assert_line "$MNT/features/event_desc" "0.name: cycles" "0.size: 128" "0.sample_type: ip,tid,time,period" "0.ids: 100"
}

@test "the recording's features are decoded in both byte orders, from files and pipes" {
	in_all_forms check_recording
}

check_simpleperf() {
	show file meta_info debug_unwind etm_branch_list >shown
	assert_text shown <<'END'
== file
file: min_vaddr=0x1000 file_offset_of_min_vaddr=0x400 symbols=2 type=elf_file path="/lib/a b\xff.so"
symbol: vaddr=0x1100 len=32 name=main
symbol: vaddr=0x10000000000 len=0 name="f(int, char)"
file: min_vaddr=0x0 symbols=0 type=elf_file path=/old.so
file: min_vaddr=0x0 memory_offset_of_min_vaddr=0x20 symbols=0 type=kernel_module path=/m.ko
file: min_vaddr=0x0 dex_file_offsets=0x2c,0x1000 symbols=0 type=dex_file path=/base.apk
== meta_info
simpleperf_version: 1.build
event_type_info: a,0,0\nb,0,1
== debug_unwind
file: size=4 path=/jit
file: size=14 path=/vdso
== etm_branch_list
magic: simpleperf:EtmBranchList
binary: type=elf_file build_id=0xabcd path=/app
branches: addr=0x1000 count=5 atoms=EENENNNNE
branches: addr=0x1000 count=1 atoms=""
binary: kernel_start_addr=0xffff0000 type=kernel path=[kernel.kallsyms]
END
	cmp "$MNT/features/file" "$MNT/features/file2"
	assert_match "$MNT/features/init_map" '^comm: offset=0x[0-9a-f]+ time=1 pid=7 tid=8 .*comm=app$'
}

@test "simpleperf's features are decoded in both byte orders, from files and pipes" {
	in_all_forms check_simpleperf
}

check_only_in_files() {
	show branch_stack stat debug_unwind_file >shown
	assert_text shown <<'END'
== branch_stack
yes
== stat
yes
== debug_unwind_file
00000000: 7f45 4c46 666f 7572 7465 656e 2062 7974  .ELFfourteen byt
00000010: 6573                                     es
END
}

@test "a feature that is only a flag says yes, and embedded files are a hex dump" {
	in_both_orders on_all file check_only_in_files
}

check_topology_generation() {
	build_capture t.data "$@" <<'PY'
from builder import features
c.form = ARGS[0]
c.event("cycles")
c.nrcpus(1, 1)
c.feature(13, features.cpu_topology(c, ["0"], ["0"], [(0, 0, 0)] if ARGS[1] == "2" else []))
PY
	"$PERFFS" cat t.data features/cpu_topology problems >shown
	{
		printf '%s\n' "sibling_sockets: 0" "sibling_threads: 0"
		[[ $2 == 1 ]] || echo "cpu: cpu=0 core_id=0 socket_id=0"
	} | assert_text shown
}

@test "the earlier generations of cpu_topology end where they should, even in zeros" {
	for form in file pipe; do
		in_both_orders check_topology_generation $form 1
		in_both_orders check_topology_generation $form 2
	done
}

check_variants() {
	build_capture v.data <<'PY'
from builder import features
c.event("cycles")
other_order = Wire("big" if c.byte_order == "little" else "little")
c.feature(1, features.tracing_data(other_order, {"a": ["name: b\nID: 1\n"]}, version="0.5", long_size=4))
c.feature(18, c.u64(0x100, 48))
c.feature(32, c.u32(15, 1, 0, 1, 0) + c.string("03") + c.string("0-1"))
c.feature(8)
c.feature(2)
c.feature(26, c.u32(0))
PY
	mount_perffs v.data
	assert_no_problems
	assert_line "$MNT/features/tracing_data" "version: 0.5" "long_size: 4" "page_size: 4096" "format: id=1 size=14 system=a name=b"
	assert_line "$MNT/features/cpu_domain_info" "domain: cpu=0 domain=0 cpumask=03 cpus=0-1"
	show auxtrace cpudesc build_id bpf_btf >shown
	assert_text shown <<'END'
== auxtrace
entry: offset=0x100 size=48
== cpudesc

== build_id
empty: yes
== bpf_btf
empty: yes
END
}

@test "older layouts, simpleperf's index and empty sections are no problem" {
	in_both_orders check_variants
}

@test "a directory capture states its format" {
	build_capture dir.data <<'PY'
c.form = "directory"
c.event("cycles")
c.part().sample(ip=1, pid=1, time=1, period=1)
PY
	mount_perffs dir.data
	assert_text "$MNT/features/dir_format" <<<1
}

@test "a capture with no features has no features directory" {
	for form in file pipe; do
		build_capture $form.data $form <<<'c.form = ARGS[0]; c.event(); c.sample(ip=1, pid=1, time=1, period=1)'
		mount_perffs $form.data
		[[ -e $MNT/header && ! -e $MNT/features ]]
	done
}

@test "a feature that arrives late in a pipe is found, and serves the others" {
	build_capture late.data <<'PY'
from builder import features
c.form = "pipe"
c.event("cycles")
c.feature(13, features.cpu_topology(c, ["0"], ["0"], [(3, 1, 0)]))
for time in range(5000):
    c.sample(ip=1, pid=1, time=time, period=1)
c.header_feature(3, c.string("late"))
c.header_feature(7, c.u32(1, 1))
PY
	mount_perffs late.data
	assert_line "$MNT/features/cpu_topology" "cpu: cpu=0 core_id=3 socket_id=1"
	assert_text "$MNT/features/hostname" <<<late
	assert_equal "$(cd "$MNT/features" && echo *)" "cpu_topology event_desc hostname nrcpus"
	assert_no_problems
}

@test "a feature that a pipe sends again is named in problems" {
	build_capture twice.data <<'PY'
c.form = "pipe"
c.event()
c.header_feature(3, c.string("first"))
c.header_feature(3, c.string("second"))
for time in range(10000):
    c.sample(ip=1, pid=1, time=time, period=1)
c.header_feature(3, c.string("third"))
c.header_feature(4, c.string("1.0"))
c.header_feature(4, c.string("2.0"))
PY
	mount_perffs twice.data
	assert_text "$MNT/features/hostname" <<<second
	assert_text "$MNT/features/osrelease" <<<2.0
	read -r -a at < <(field offset "$MNT/records/header_feature.txt")
	# gives_way NAME HIDDEN SHOWN: by their places among the records, whose content starts at byte 16.
	gives_way() {
		printf 'offset=%#x kind=unsupported area=feature cause="%s comes more than once; this copy gives way to the one at %#x"' \
			$((at[$2] + 16)) "$1" $((at[$3] + 16))
	}
	assert_text "$MNT/problems" <<-END
		$(gives_way hostname 0 1)
		$(gives_way hostname 2 1)
		$(gives_way osrelease 3 4)
	END
}

@test "a feature that comes a thousand times does not crowd out other problems" {
	build_capture often.data <<'PY'
c.form = "pipe"
c.event()
for n in range(2000):
    c.header_feature(3, c.string(str(n)))
c.raw(b"cut")
PY
	mount_perffs often.data
	assert_text "$MNT/features/hostname" <<<1999
	assert_equal "$(field kind "$MNT/problems")" 'unsupported unsupported unsupported truncated'
	assert_match "$MNT/problems" 'hostname comes more than once.*later ones are not listed'
}

@test "text in a feature stays text" {
	build_capture odd.data <<'PY'
c.event("cycles")
c.hostname("a\nb\x1b[0m\udcff\\")
c.meta_info(**{"k: v\nx": "y\nz: 1"})
PY
	mount_perffs odd.data
	show hostname meta_info >shown
	assert_text shown <<'END'
== hostname
a\nb\x1b[0m\xff\\
== meta_info
k:\x20v\nx: y\nz: 1
END
}

@test "the features of a real recording agree with perf" {
	record_program real.data spin
	mount_perffs real.data
	assert_no_problems
	perf report --header-only -I -i real.data >header
	cd "$MNT/features"
	assert_line "$OLDPWD/header" "# hostname : $(<hostname)" "# os release : $(<osrelease)" "# arch : $(<arch)" \
		"# perf version : $(<version)" "# total memory : $(<total_mem) kB" "# cmdline : $(<cmdline) " \
		"# nrcpus online : $(sed -n 's/^online: //p' nrcpus)"
	assert_equal "$(sed -n 's/^sibling_threads: //p' cpu_topology)" "$(sed -n 's/^# sibling threads : //p' "$OLDPWD/header")"
}
