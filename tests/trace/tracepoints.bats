#!/usr/bin/env bats
# Tracepoint formats, and the fields of their samples.

load ../helpers
load tracepoints

@test "integers go by size and sign, and pointers are hex" {
	shows payloads <<'END'
t.event("demo:numbers", field("s8 a", 8, 1, 1), field("u8 b", 9, 1), field("short c", 10, 2, 1), field("u16 d", 12, 2),
        field("int e", 16, 4, 1), field("int f", 20, 4), field("long g", 24, 8, 1), field("u64 h", 32, 8),
        field("const char *const * p", 40, 8), field("void * q", 48, 4), field("char i", 52, 1, 1), field("int old", 53, 1, None))
t.sample(c.pack("bBhH2xiIqQQIbB", -128, 255, -32768, 65535, -1 << 31, 2**32 - 1, -1 << 63, 2**64 - 1, 2**64 - 1, 0xc0001000, -1, 200))
t.sample(c.pack("bBhH2xiIqQQIbB", 127, 9, 258, 10, 2**31 - 1, 0, 2**63 - 1, 1, 0, 0x10, 65, 0))
--
trace.a=-128 trace.b=255 trace.c=-32768 trace.d=65535 trace.e=-2147483648 trace.f=4294967295 trace.g=-9223372036854775808 \
trace.h=18446744073709551615 trace.p=0xffffffffffffffff trace.q=0xc0001000 trace.i=-1 trace.old=200
trace.a=127 trace.b=9 trace.c=258 trace.d=10 trace.e=2147483647 trace.f=0 trace.g=9223372036854775807 \
trace.h=1 trace.p=0x0 trace.q=0x10 trace.i=65 trace.old=0
END
}

@test "fixed arrays are lists, strings or bytes" {
	shows payloads <<'END'
t.event("demo:arrays", field("int a[2]", 8, 8, 1), field("u16 b[1 + 2]", 16, 6), field("s8 c[2]", 22, 2, 1), field("void * d[1]", 24, 8),
        field("char e[4]", 32, 4, 1), field("char f[LENGTH]", 36, 4), field("__u8 g[sizeof(struct in_addr)]", 40, 4),
        field("unsigned char h[2]", 44, 2), field("u16 i[1][2]", 46, 4), field("struct pair j", 50, 4), field("odd_t k", 54, 3),
        field("odd_t l[N]", 57, 2))
t.sample(c.pack("2i3H2bQ", -1, 2, 3, 4, 5, -6, 7, 0xff) + b"fulla\0b\0\x7f\0\0\1hi" + c.pack("2H", 8, 9) + b"\1\2\3\4\5\6\7\x08\x09")
--
trace.a=-1,2 trace.b=3,4,5 trace.c=-6,7 trace.d=0xff trace.e=full trace.f=a trace.g=7f000001 trace.h=6869 trace.i=8,9 \
trace.j=01020304 trace.k=050607 trace.l=0809
END
}

@test "a task's name stays text, whatever it holds" {
	shows payloads <<'END'
t.event("demo:names", field("char comm[16]", 8, 16), field("u8 a_field_with_a_name_that_is_rather_long", 24, 1))
for name in [b"nginx\0junk =", b"12345678", b"sixteen_letters!", b"", b"Web Content", b"longer_a=b", b'"', b"a\\", b"a,b", b"a\n\x1b",
             b"\x7f", b"\xc3\xa9", b"\xff"]:
    t.sample(name.ljust(16, b"\0") + b"\1")
--
trace.comm=nginx trace.a_field_with_a_name_that_is_rather_long=1
trace.comm=12345678 trace.a_field_with_a_name_that_is_rather_long=1
trace.comm=sixteen_letters! trace.a_field_with_a_name_that_is_rather_long=1
trace.comm="" trace.a_field_with_a_name_that_is_rather_long=1
trace.comm="Web Content" trace.a_field_with_a_name_that_is_rather_long=1
trace.comm="longer_a=b" trace.a_field_with_a_name_that_is_rather_long=1
trace.comm="\"" trace.a_field_with_a_name_that_is_rather_long=1
trace.comm="a\\" trace.a_field_with_a_name_that_is_rather_long=1
trace.comm=a,b trace.a_field_with_a_name_that_is_rather_long=1
trace.comm="a\n\x1b" trace.a_field_with_a_name_that_is_rather_long=1
trace.comm="\x7f" trace.a_field_with_a_name_that_is_rather_long=1
trace.comm=é trace.a_field_with_a_name_that_is_rather_long=1
trace.comm="\xff" trace.a_field_with_a_name_that_is_rather_long=1
END
}

@test "__data_loc and __rel_loc fields are followed, in every form" {
	shows payloads <<'END'
t.event("demo:dynamic", field("__data_loc char[] a", 8, 4), field("__rel_loc char[] b", 12, 4), field("__data_loc u8[] c", 16, 4),
        field("__data_loc int[] d", 20, 4, 1), field("__data_loc u64[] e", 24, 4), field("__data_loc cpumask_t f", 28, 4))
t.sample(c.u32(3 << 16 | 32, 4 << 16 | 35 - 16, 2 << 16 | 39, 8 << 16 | 41, 49, 1 << 16 | 49) + b"hi\0you\0\1\2" + c.u32(-1, 2) + b"\3")
t.event("demo:old", field("__data_loc a", 8, 2), field("__rel_loc char[] b", 10, 2), field("__rel_loc char c[]", 12, 4))
t.sample(c.pack("HHI", 16, 18 - 12, 2 << 16 | 20 - 16) + b"x\0y\0z\0")
--
trace.a=hi trace.b=you trace.c=0102 trace.d=-1,2 trace.e="" trace.f=03
trace.a=x trace.b=y trace.c=z
END
}

@test "a field of size 0 is the rest of the payload, unless others follow it" {
	shows payloads <<'END'
t.event("ftrace:print", field("char buf[]", 8, 0))
t.sample(b"a message of some length\0")
t.event("ftrace:old_print", field("char buf", 8, 0))
t.sample(b"abcd")
t.event("demo:words", field("u8 mark[0]", 8, 0), field("int n", 8, 4), field("u32 words[]", 12, 0))
t.sample(c.u32(2, 5, 6))
--
trace.buf="a message of some length"
trace.buf=abcd
trace.mark="" trace.n=2 trace.words=5,6
END
}

@test "long has the kernel's size, not the recorder's" {
	shows payloads <<'END'
t = Tracing(c, long_size=4)
t.event("demo:long", field("long a", 8, 4, 1), field("__data_loc unsigned long[] b", 12, 4), field("__data_loc long long[] c", 16, 4, 1))
t.sample(c.u32(-2, 8 << 16 | 20, 8 << 16 | 28, 3, 4) + c.u64(-5))
--
trace.a=-2 trace.b=3,4 trace.c=-5
END
	shows payloads <<'END'
t = Tracing(c, long_size=8, stated_long_size=4)
t.event("demo:long", field("__data_loc void *[] a", 8, 4), field("unsigned long b[]", 12, 0))
t.sample(c.u32(8 << 16 | 12) + c.u64(1 << 40))
--
trace.a=0x10000000000 trace.b=1099511627776
END
}

@test "declarations with attributes or dots are understood, and a repeated name is numbered" {
	shows payloads <<'END'
t.event("ftrace:odd", field('const char __attribute__((btf_type_tag("user"))) * a', 8, 4), field("int ret.func", 12, 1),
        field("u8 b", 13, 1).replace("field:", "field special:"), field("u8 a", 14, 1), field("u8 common_pid", 15, 1))
t.sample(c.u32(16) + b"\1\2\3\4")
--
trace.a=0x10 trace.ret_func=1 trace.b=2 trace.a#8=3 trace.common_pid#9=4
END
}

@test "a field outside its record is flagged, and the others are still shown" {
	shows payloads <<'END'
t.event("demo:outside", field("__data_loc char[] a", 8, 4), field("__rel_loc char[] b", 12, 4), field("int c", 16, 4))
t.sample(c.u32(1 << 16 | 20, 0, 7))
t.sample(c.u32(0, 0xffffffff, 7))
t.sample(c.u32(0))
t.event("demo:unended", field("__data_loc a", 8, 2))
t.sample(c.pack("H", 10) + b"ab")
--
trace.b="" trace.c=7 damage="the field a is outside the payload's 20 bytes" raw=...
trace.a="" trace.c=7 damage="the field b is outside the payload's 20 bytes" raw=...
trace.a="" damage="the field b and 1 more are outside the payload's 12 bytes" raw=...
damage="the field a is outside the payload's 12 bytes" raw=...
END
	assert_line "$MNT/problems" "$(head -n 1 "$MNT/records/sample.txt" | cut -d ' ' -f 1) kind=malformed area=record subject=sample \
cause=\"the field a is outside the payload's 20 bytes\""
}

@test "raw= is shown for bytes that no field covers, but not for padding" {
	shows payloads <<'END'
t.event("demo:short", field("u8 a", 8, 1))
t.sample(b"\1" + b"\xff" * 11)
t.sample(b"\1" + bytes(40))
t.sample(b"\1" + bytes(40) + b"\2")
--
trace.a=1
trace.a=1
trace.a=1 raw=...
END
}

@test "a sample that is damaged twice has one damage=" {
	build_traced perf.data <<'END'
t.event("demo:cut", field("int a", 100, 4), sample_type="raw weight")
c.record(9, c.u32(12) + bytes(12))
END
	mount_perffs perf.data
	assert_match "$MNT/records/sample.txt" ' trace.common_pid=0 raw=0{24} damage="weight needs .* bytes='
	assert_sound_lines
}

@test "overlapping fields cannot make a line of any length" {
	build_traced perf.data <<'END'
t.event("demo:overlap", *(field(f"u8 f{n}[]", 8, 0) for n in range(500)))
t.sample(b"x" * 60000)
END
	mount_perffs perf.data
	assert_match "$MNT/problems" "over 64 times the payload's size"
	(($(wc -c <"$MNT/records/sample.txt") < 64 * 60000))
}

@test "events/NAME has the format's text and a table of its fields" {
	build_traced perf.data <<'END'
lines = [field("char comm[16]", 8, 16), field("u16 ports[2]", 24, 4), field("__data_loc char[] path", 28, 4),
         field("__rel_loc u8[] key", 32, 4), field("void * at", 40, 8), field("int rest[]", 48, 0, 1)]
t.event("demo:hit", *lines, print_fmt=r'"comm=\"%s\"\n", REC->comm')
open("format", "w").write(format_text("hit", 1, lines, r'"comm=\"%s\"\n", REC->comm'))
t.event("demo:controls", print_fmt='"\x1b[2J"')
c.event("cycles", sample_type="time id")
END
	mount_perffs perf.data
	cmp format "$MNT/events/demo:hit/format"
	assert_line "$MNT/events/demo:controls/format" 'print fmt: "\x1b[2J"'
	tr '|' '\t' <<'END' | assert_text "$MNT/events/demo:hit/fields"
name|declaration|offset|size|element_size|count|kind|array|common
common_type|unsigned short common_type|0|2|2|1|unsigned|none|1
common_flags|unsigned char common_flags|2|1|1|1|unsigned|none|1
common_preempt_count|unsigned char common_preempt_count|3|1|1|1|unsigned|none|1
common_pid|int common_pid|4|4|4|1|signed|none|1
comm|char comm[16]|8|16|1|16|string|fixed|0
ports|u16 ports[2]|24|4|2|2|unsigned|fixed|0
path|__data_loc char[] path|28|4|1|-|string|data_loc|0
key|__rel_loc u8[] key|32|4|1|-|bytes|rel_loc|0
at|void * at|40|8|8|1|hex|none|0
rest|int rest[]|48|0|4|-|signed|tail|0
END
	[[ -d $MNT/events/cycles && ! -e $MNT/events/cycles/format && ! -e $MNT/events/cycles/fields ]]
	assert_no_problems
}

finds_formats() {
	local form view fields='trace.common_type=1 trace.common_flags=1 trace.common_preempt_count=2 trace.common_pid=7 trace.n=-3'
	for form in file pipe directory simpleperf; do
		build_traced "$form.data" "$form" <<'END'
c.form = ARGS[0].replace("simpleperf", "file")
t.event("demo:hit", field("int n", 8, 4, 1), named=False)
if ARGS[0] == "simpleperf":
    c.tracing_data(c.features.pop(1))
t.sample(c.u32(-3), time=5)
END
		mount_perffs "$form.data"
		for view in records/sample.txt timeline/records.txt events/demo:hit/samples.txt; do
			assert_match "$MNT/$view" " event=demo:hit $fields\$"
		done
		assert_equal "$(jq -c .trace "$MNT/events/demo:hit/samples.jsonl")" \
			'{"common_type":1,"common_flags":1,"common_preempt_count":2,"common_pid":7,"n":-3}'
	done
}

@test "formats are found in every form of capture, and name an event that has no name" {
	in_both_orders finds_formats
}

@test "a pipe's formats count even when they come after its samples" {
	build_traced perf.data <<'END'
c.form = "pipe"
t.event("demo:late", field("int n", 8, 4))
for n in range(20000):
    t.sample(c.u32(n))
c.header_tracing_data(c.features.pop(1))
END
	mount_perffs perf.data
	assert_equal "$(grep -c ' trace.n=' "$MNT/records/sample.txt")" 20000
}

@test "a tracepoint without a format shows raw=, and is one line in problems" {
	build_traced perf.data <<'END'
c.event("demo:lost", type=2, config=77, sample_type="raw")
c.sample(raw=b"\1\2\3\4")
c.sample(raw=b"\1\2\3\4")
END
	mount_perffs perf.data
	assert_equal "$(field raw "$MNT/records/sample.txt")" "01020304 01020304"
	assert_match "$MNT/problems" ' kind=missing area=tracepoint subject=demo:lost cause=".* no format with the ID 77,'
	assert_equal "$(wc -l <"$MNT/problems")" 1
}

@test "a broken line of a format costs only its own field" {
	build_traced perf.data <<'END'
bad = ["\tfield:int a[\1", "\tfield:__attribute__((user)) b;\toffset:8;\tsize:4;", "\tfield:int c __attribute__(", field("d", 8, 4),
       field("int LOCAL_PR_FMT", 8, 4), field("int e", -8, 4), field("int f", 8, 1 << 32), field("__data_loc char[] g", 8, 3),
       field("int " * 5000 + "h", 8, 4), field("int \xe9", 8, 4), '"']
for number, line in enumerate(bad):
    t.event(f"demo:bad{number}", line, field("int good", 8, 4), print_fmt='"%d", 1 / REC->good ' + "(" * 100000)
    t.sample(c.u32(0))
END
	"$PERFFS" cat perf.data records/sample.txt problems >out.txt 2>errors.txt
	assert_text errors.txt </dev/null
	assert_equal "$(grep -c ' trace.common_pid=7 trace.good=0 raw=[0-9a-f]*$' out.txt)" 11
	assert_equal "$(grep -c ' kind=malformed area=tracepoint subject=demo:bad' out.txt)" 11
	assert_equal "$(wc -l <out.txt)" 22
}

@test "randomly damaged formats and payloads still give sound lines" {
	build_traced perf.data <<'END'
import random
chooser = random.Random(5)
good = [field("char comm[16]", 8, 16), field("__data_loc char[] a", 24, 4), field("__rel_loc u16[] b", 28, 4), field("long c[]", 32, 0),
        field("const char __attribute__((user)) * d", 8, 8), field("int e[3]", 12, 12, 1)]
for number in range(300):
    lines = []
    for line in chooser.choices(good, k=4):
        at = chooser.randrange(len(line))
        lines.append(line[:at] + chooser.choice([*"[]()*;: 019_\"'\t\n\1", "[]", ""]) + line[at + chooser.randrange(3):])
    t.event(f"demo:e{number}", *lines)
    for size in (chooser.randrange(40), 60):
        t.sample(bytes(chooser.choice([0, 0, 0, 4, 32, 65, 255]) for _ in range(size)))
END
	mount_perffs perf.data
	assert_equal "$(wc -l <"$MNT/records/sample.txt")" 600
	assert_sound_lines
}

@test "a built capture has the fields that perf script shows" {
	command -v perf >/dev/null || skip "perf is not installed"
	PYTHONPATH=$TESTS PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -S -m builder.tracepoints perf.data 1
	mount_perffs perf.data
	perf script -f -i perf.data -F trace | sed -E 's/^ *//; s/ prev_state=.* ==>//' >expected.txt
	payloads_of sched:sched_switch | sed -E 's/ prev_state=[0-9]+//; s/"//g' | assert_text expected.txt
}

# payloads_of EVENT: its own fields, in time order, without `trace.`.
payloads_of() {
	sed -E 's/^.* trace\.common_pid=[0-9]+ //; s/trace\.//g' "$MNT/events/$1/samples.txt"
}

# perf_payloads_of EVENT: the same from perf script.
perf_payloads_of() {
	perf script -f -i perf.data -F event,trace | sed -nE "s/^ *$1: +//p"
}

@test "a recording of a program has the fields that perf script shows" {
	local events=sched:sched_switch,sched:sched_process_exec,task:task_rename,raw_syscalls:sys_exit,raw_syscalls:sys_enter
	need_perf_record
	perf record -q -N -B --no-bpf-event -e "$events" -o - true >/dev/null 2>&1 ||
		skip "tracepoints cannot be recorded here (tracefs is missing or closed to this user)"
	record_program perf.data switcher -e "$events"
	mount_perffs perf.data
	assert_no_match "$MNT/problems" 'area=(record|tracepoint)'
	assert_sound_lines
	assert_match "$MNT/events/task:task_rename/samples.txt" ' trace.oldcomm=even trace.newcomm=odd '
	assert_match "$MNT/events/sched:sched_switch/samples.txt" ' trace.prev_comm=odd '
	assert_same <(perf_payloads_of task:task_rename) <(payloads_of task:task_rename)
	assert_same <(perf_payloads_of sched:sched_process_exec) <(payloads_of sched:sched_process_exec)
	assert_same <(perf_payloads_of sched:sched_switch | sed -E 's/ prev_state=.* ==>//') \
		<(payloads_of sched:sched_switch | sed -E 's/ prev_state=[0-9]+//; s/"//g')
	assert_same <(perf_payloads_of raw_syscalls:sys_exit) <(payloads_of raw_syscalls:sys_exit | sed -E 's/id=(.*) ret=/NR \1 = /')
	assert_same <(perf_payloads_of raw_syscalls:sys_enter) \
		<(payloads_of raw_syscalls:sys_enter | sed -E 's/id=|args=|,/ /g' | xargs printf 'NR %d (%x, %x, %x, %x, %x, %x)\n')
	assert_same <(perf script -f -i perf.data) "$MNT/profile/script.txt"
}
