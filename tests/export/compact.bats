#!/usr/bin/env bats
# export/compact.data: stack dumps become call chains.

load ../helpers
load export

FOLDED=events/cpu-clock:u/folded

@test "a compact capture has the same profile in a tenth of the bytes, and perf need not unwind it" {
	compile_program spin -fomit-frame-pointer
	record_program capture spin -m 1024 --call-graph dwarf
	take export/compact.data
	same_file compact.data . $FOLDED
	same_file compact.data . profile/script.txt
	assert_match <("$PERFFS" cat compact.data $FOLDED) ';main;hot '
	((10 * $(stat -c %s compact.data) < $(stat -c %s capture)))
	assert_no_match <("$PERFFS" cat compact.data attrs/0 features/event_desc) 'sample_type: .*_user'
	perf script -i compact.data -F ip,sym >printed
	assert_match printed ' main$'
}

@test "a stack that could not be unwound stays truncated, and is counted" {
	compile_program spin -fomit-frame-pointer
	record_program capture spin --call-graph dwarf,8
	take export/{compact.data,redacted.data,left-out}
	same_file compact.data . $FOLDED
	assert_match <("$PERFFS" cat compact.data $FOLDED) '^spin;\[truncated\];.*hot '
	assert_match <("$PERFFS" cat redacted.data $FOLDED) ';\[truncated\];'
	assert_match left-out $'^compact.data\t[0-9]+\touter frames\tthe stack dump could not'
	perf script -i compact.data -F ip,sym >printed
	assert_match printed ' hot$'
}

keeps_other_fields() {
	build_capture capture <<'PY'
c.event("dumps", sample_type="identifier ip tid time raw regs_user stack_user weight", sample_regs_user=1)
c.event("plain", sample_type="identifier ip tid time regs_user", sample_regs_user=1)
for event in c.attrs:
    c.sample(event, ip=0x1000, pid=7, time=1, raw=b"abcd", regs_user=[5], stack_user=b"contents", weight=9)
PY
	take export/compact.data
	"$PERFFS" cat compact.data records/sample.txt >samples
	assert_match samples 'weight=9 .*event=dumps .*raw=61626364'
	assert_match samples 'event=plain .*regs_user'
	assert_no_match samples 'event=dumps .*_user'
}

@test "the other fields and events stay as they are" {
	in_both_orders keeps_other_fields
}

@test "a joined call chain that no record can hold loses its outer end, which is said" {
	build_capture capture <<'PY'
c.event("cycles", sample_type="ip tid time callchain raw", defer_callchain=1)
c.sample(ip=1 << 63, pid=7, time=1, callchain=[CONTEXT_KERNEL, 1 << 63, CONTEXT_USER_DEFERRED, 1], raw=bytes(65000), mode="kernel")
c.callchain_deferred(1, [0x1000] * 100, pid=7, time=2)
PY
	take export/{compact.data,left-out}
	assert_match <("$PERFFS" cat compact.data records/sample.txt) 0x1000,0x1000
	assert_match <("$PERFFS" cat compact.data events/cycles/folded) '\[truncated\]'
	assert_line left-out $'compact.data\t1\touter frames\tthe call chain is too long for a record'
}
