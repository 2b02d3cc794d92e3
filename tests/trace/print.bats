#!/usr/bin/env bats
# script.txt prints a tracepoint by its `print fmt`.

load ../helpers
load tracepoints

# prints [LONG_SIZE] <<'END': each line is a format, then ` => `, then what it prints of one payload, in both byte orders.
# The fields are those of tests/fuzz/print.c, which gets each line as a seed.
prints() {
	local -x CASES LONG_SIZE=${1:-8}
	CASES=$(cat)
	in_both_orders prints_in_one_order
}

prints_in_one_order() {
	build_traced perf.data <<'END'
import hashlib, os, pathlib
t.long_size = int(os.environ["LONG_SIZE"])
t.strings[0xffffffff81000123] = "Start tick"
fields = [field("int i", 8, 4, 1), field("u8 b", 12, 1), field("s64 l", 16, 8, 1), field("void * p", 24, 8), field("char s[16]", 32, 16),
          field("u32 a[2]", 48, 8), field("u8 r[16]", 56, 16), field("__data_loc char[] d", 72, 4)]
data = c.pack("iB3xqQ16sII", -5, 0, 1 << 40, 0xffffffff81000123, b"two words", 7, 0x13)
data += bytes(range(1, 17)) + c.u32(5 << 16 | 76) + b'a"\n\1\0'
for number, line in enumerate(os.environ["CASES"].split("\n")):
    source = line.split(" => ")[0]
    t.event(f"demo:e{number}", *fields, print_fmt=source, sample_type="tid time id raw")
    t.sample(data, time=1 + number)
    if "PERFFS_SEEDS" in os.environ:
        seeds = pathlib.Path(os.environ["PERFFS_SEEDS"] + "-print")
        seeds.mkdir(exist_ok=True)
        (seeds / hashlib.sha1(source.encode()).hexdigest()).write_bytes(source.encode()[:4000] + b"\0" + data)
END
	mount_perffs perf.data
	assert_equal "$(stat -c %s "$MNT/profile/script.txt")" "$(wc -c <"$MNT/profile/script.txt")"
	sed -E 's/^.* demo:e[0-9]+: //; s/^i=-5 b=0 l=1099511627776 .* d="a.*/FIELDS/' "$MNT/profile/script.txt" >shown.txt
	awk -F ' => ' '{ print $2 }' <<<"$CASES" | assert_text shown.txt
	assert_no_problems
}

@test "conversions print as C's do" {
	prints <<'END'
"%d %u %x %X %o", REC->i, REC->i, REC->i, 255, 8 => -5 4294967291 fffffffb FF 10
"%hhu %hd %ld %llu", REC->i, 65535, REC->l, REC->l => 251 -1 1099511627776 1099511627776
"[%5d][%-5d][%05d][%+d][% d][%.3d][%*d][%*d]", REC->i, REC->i, REC->i, 1, 2, 3, 3, 4, -3, 5 => [   -5][-5   ][-0005][+1][ 2][003][  4][5  ]
"%#x %#x %#06x %#o %08lx", 0, 255, 255, 8, REC->a[1] => 0 0xff 0x00ff 010 00000013
"[%s][%12s][%-12s]", REC->s, REC->s, REC->s => [two words][   two words][two words   ]
"[%.3s][%.*s][%c%c]", REC->s, REC->b, REC->b ? REC->s : NULL, 'x', REC->s[1] => [two][][xw]
"100%% " "\"joined\"\n" => 100% "joined"
"%p %p %ps %s", REC->p, REC->b, REC->p, REC->p => 0xffffffff81000123 (nil) 0xffffffff81000123 Start tick
"%pI4 %pM %pU", REC->r, REC->r, REC->r => 1.2.3.4 01:02:03:04:05:06 01020304-0506-0708-090a-0b0c0d0e0f10
"%pI6c %pI6 %*phC", REC->r, REC->r, 3, REC->r => 102:304:506:708:90a:b0c:d0e:f10 0102:0304:0506:0708:090a:0b0c:0d0e:0f10 01:02:03
END
}

@test "expressions follow C's precedence and types" {
	prints <<'END'
"%d %d %d %d", 1 + 2 * 3 - 4 / 2, 1 << 2 + 1, 6 & 3 == 3, 10 - 3 - 2 => 5 8 0 5
"%d %d %d %d %d", REC->i < 0, REC->i < 0U, REC->i / 2, REC->i % 2, REC->i >> 1 => 1 0 -2 -1 -3
"%lld %lld %lld", (u8)REC->i, (unsigned int)(REC)->i, (gfp_t)-REC->i => 251 4294967291 5
"%d %d %d %llx", !REC->b, REC->b && 1 / REC->b, REC->b ? 1 : REC->i ? 2 : 3, ~0U => 1 0 2 ffffffff
"%d %d %d", sizeof(u16), sizeof(REC->a), __get_dynamic_array_len(d) => 2 8 5
"%lld", (-9223372036854775807LL - 1) / (REC->i + 4) => -9223372036854775808
END
}

@test "a 32-bit kernel's long has 32 bits" {
	prints 4 <<'END'
"%ld %lx %lld %d", REC->i, REC->i, REC->l, sizeof(long) => -5 fffffffb 1099511627776 4
END
}

@test "flags, states and arrays are printed by the kernel's helpers" {
	prints <<'END'
"%s", __print_flags(REC->a[1], "|", { 0, "NONE" }, { 3, "BOTH" }, { 1, "ONE" }, { (1UL << 4), "HIGH" }) => BOTH|HIGH
"%s", __print_flags(REC->a[0], ",", { 1, "A" }, { KERNEL_ENUM, "B" }, { -1, ((void *)0) }) => A,0x6
"%s %s", __print_symbolic(REC->i, { -5, "EIO" }, { }), __print_symbolic(REC->b, { KERNEL_ENUM, "WRONG" }) => EIO 0x0
"%s%s", REC->b ? __print_flags(REC->b, "|", { 1, "S" }) : "R", REC->i ? "+" : "" => R+
"%s;%s;%s", __print_hex(REC->r, 2), __print_hex_str(REC->r, 2), __print_array(REC->a, 2, 4) => 01 02;0102;7 19
"%s\t%s", __get_str(d), "a\nb" => a\"\n\x01\ta\nb
END
}

@test "a value that only the kernel knows is not made up, and costs no field" {
	prints <<'END'
"page=%p pfn=%lld", (struct page *)vmemmap_base + REC->l, REC->l => page=? pfn=1099511627776
"%p %lld", (struct page *)0x1000 + REC->l, REC->l => ? 1099511627776
"%d %d", ({ int x = REC->i; (x); }), REC->i => ? -5
"%u", jiffies_to_msecs(REC->i) => FIELDS
END
}

@test "a format that cannot be run gives the fields" {
	{
		cat <<'END'
"" => FIELDS
"%d", 1 / REC->b => FIELDS
"%d", 1 << REC->i => FIELDS
"%d", REC->a[2] => FIELDS
"%s", __print_hex(REC->r, REC->i) => FIELDS
"%s", __print_array(REC->a, 1, REC->b) => FIELDS
"%pU", REC->a => FIELDS
"%2000000000d", 1 => FIELDS
"%.*d", 2000000000, 1 => FIELDS
"%n", REC->i => FIELDS
"%d %d", 1 => FIELDS
"%d", REC->absent => FIELDS
"%d", "text" => FIELDS
"%" => FIELDS
"open => FIELDS
END
		/usr/bin/python3 -S -c 'for tail in "(" * 9000, "-" * 9000, "1?" * 9000, "REC->i+" * 4000 + "1", "1+" * 20000 + "1":
    print(f"\"%d\", {tail} => FIELDS")
print("\"" + "x" * 9000 + "\" => FIELDS")'
	} >cases.txt
	prints <cases.txt
}

@test "a payload that is cut short gives its fields and its damage" {
	build_traced perf.data <<'END'
t.event("demo:e", field("int a", 8, 4), field("u64 b", 16, 8), print_fmt='"%d %llu", REC->a, REC->b')
t.sample(c.u32(3))
END
	"$PERFFS" cat perf.data profile/script.txt >script.txt
	assert_match script.txt ' demo:e: a=3 damage="the field b is outside'
}

@test "kernel symbols are printed by name" {
	printf '%s\n' 'ffffffff81000000 T _text' 'ffffffff81000100 T hrtimer_wakeup' 'ffffffff81000200 T _etext' >kallsyms
	build_traced perf.data <<'END'
t.event("demo:e", field("void * f", 8, 8), print_fmt='"%ps %pS", REC->f, REC->f', sample_type="tid time raw")
c.mmap(-1, 0, 0xffffffff81000000, 0x1000, 0xffffffff81000000, "[kernel.kallsyms]_text", mode="kernel")
t.sample(c.u64(0xffffffff81000123), time=5)
END
	"$PERFFS" cat -o kallsyms=kallsyms perf.data profile/script.txt >script.txt
	assert_match script.txt ' demo:e: hrtimer_wakeup hrtimer_wakeup\+0x23$'
}

@test "a built capture is printed as perf script prints it" {
	command -v perf >/dev/null || skip "perf is not installed"
	PYTHONPATH=$TESTS PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -S -m builder.tracepoints perf.data 1
	"$PERFFS" cat perf.data profile/script.txt >script.txt
	perf script -f -i perf.data | assert_text script.txt
}
