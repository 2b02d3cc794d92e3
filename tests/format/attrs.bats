#!/usr/bin/env bats
# attrs/N, header and summary.

load ../helpers

every_field() {
	build_capture perf.data <<'PY'
c.event("my event", ids=[5, 1 << 40], type=4, config=0x1cd, sample_period=4000, size=176, sample_type="ip time weight_struct",
        read_format="id lost", disabled=1, freq=1, watermark=1, precise_ip=2, mmap_data=1, build_id=1, defer_output=1,
        wakeup_events=1, config1=2, config2=3, branch_sample_type="user any_call counters", sample_regs_user=4,
        sample_stack_user=5, clockid=-6, sample_regs_intr=7, aux_watermark=8, sample_max_stack=9, aux_sample_size=10,
        aux_action=3, sig_data=11, config3=12, config4=13, sample_simd_regs_enabled=1, sample_simd_pred_reg_qwords=14,
        sample_simd_vec_reg_qwords=15, sample_simd_pred_reg_intr=16, sample_simd_pred_reg_user=17,
        sample_simd_vec_reg_intr=18, sample_simd_vec_reg_user=19)
c.event_update(5, unit="Joules")
c.event_update(5, scale=0.5)
PY
	mount_perffs perf.data
	assert_text "$MNT/attrs/0" <<'END'
name: my event
type: 4
type_name: raw
size: 176
config: 0x1cd
sample_freq: 4000
sample_type: ip,time,weight_struct
read_format: id,lost
flags: disabled,freq,watermark,mmap_data,sample_id_all,build_id,defer_output
precise_ip: 2
wakeup_watermark: 1
config1: 0x2
config2: 0x3
branch_sample_type: user,any_call,counters
sample_regs_user: 0x4
sample_stack_user: 5
clockid: -6
sample_regs_intr: 0x7
aux_watermark: 8
sample_max_stack: 9
aux_sample_size: 10
aux_action: aux_start_paused,aux_pause
sig_data: 0xb
config3: 0xc
config4: 0xd
sample_simd_regs_enabled: 1
sample_simd_pred_reg_qwords: 14
sample_simd_vec_reg_qwords: 15
sample_simd_pred_reg_intr: 0x10
sample_simd_pred_reg_user: 0x11
sample_simd_vec_reg_intr: 0x12
sample_simd_vec_reg_user: 0x13
unit: Joules
scale: 0.5
ids: 5,1099511627776
END
	assert_no_problems
}

@test "every field of the longest attr" {
	in_both_orders every_field
}

every_bit() {
	build_capture perf.data >expected.txt <<'PY'
from builder import attr
for name in attr.FLAG_WIDTHS:
    if name not in ("precise_ip", "reserved_flags"):
        c.event("e", **{"sample_id_all": 0, name: 1}, sample_type=0)
        print("flags:", name)
for key in "sample_type", "read_format", "branch_sample_type":
    for name in getattr(attr, key.upper()):
        c.event("e", **{"sample_id_all": 0, "sample_type": 0, key: name})
        print(f"{key}:", name)
PY
	mount_perffs perf.data
	seq -f "$MNT/attrs/%g" 0 $(($(wc -l <expected.txt) - 1)) | xargs grep -hE '^(flags|\w*sample_type|read_format): .' |
		diff expected.txt -
	assert_no_problems
}

@test "every flag and mask bit has its own name" {
	in_both_orders every_bit
}

short_attr() {
	build_capture perf.data <<<'c.event(type=5, size=72, bp_type=3, config1=0x1000, config2=8, precise_ip=1)'
	mount_perffs perf.data
	assert_line "$MNT/attrs/0" 'type_name: breakpoint' 'size: 72' 'bp_type: r,w' 'bp_addr: 0x1000' 'bp_len: 0x8' 'precise_ip: 1'
	run -1 grep branch_sample_type "$MNT/attrs/0"
}

@test "a short attr shows only the fields that it holds" {
	in_both_orders short_attr
}

future_attr() {
	build_capture perf.data <<'PY'
c.event(size=184, tail=bytes.fromhex("0102030405060708"), sample_type="id ip")
c.event(reserved_flags=0xffffff, sample_type="id ip")
c.sample(c.event(sample_type=1 << 40 | 1 << 6 | 1), ip=0x10, junk=b"\xab" * 8)
PY
	mount_perffs perf.data
	assert_line "$MNT/attrs/0" 'extra: 0102030405060708'
	assert_match "$MNT/attrs/1" '^flags: sample_id_all,bit_40,.*,bit_63$'
	assert_line "$MNT/attrs/2" 'sample_type: ip,id,bit_40'
	assert_match "$MNT/records/sample.txt" ' ip=0x10 .* extra=abababababababab'
	assert_equal "$(field subject "$MNT/problems")" '0 1 2 sample'
}

@test "unknown fields and bits are shown, and named in problems" {
	in_both_orders future_attr
}

@test "an event without a name gets one from its attr" {
	build_capture perf.data <<'PY'
c.event(type=0, config=1, exclude_kernel=1, exclude_hv=1, precise_ip=2)
c.event(type=1, config=0)
c.event(type=3, config=2 | 1 << 8 | 1 << 16)
c.event(type=4, config=0x1cd)
PY
	mount_perffs perf.data
	assert_equal "$(sed -sn 's/^name: //p' "$MNT"/attrs/* | xargs)" 'instructions:upp cpu-clock LLC-store-misses r1cd'
}

@test "a real attr agrees with perf evlist" {
	record_program perf.data spin -e cpu-clock:u -c 500000 -g -k monotonic
	mount_perffs perf.data
	perf evlist -v -i perf.data | head -n 1 >evlist.txt
	flags=$(grep -oP '\w+(?=: 1(,|$))' evlist.txt | grep -vxE 'type|clockid' | paste -s -d ,)
	fields=$(grep -oP ' sample_type: \K[^,]*' evlist.txt | tr '|[:upper:]' ',[:lower:]')
	assert_line "$MNT/attrs/0" 'name: cpu-clock:u' 'sample_period: 500000' 'clockid: 1' "flags: $flags" "sample_type: $fields"
}

summary() {
	build_capture perf.data <<'PY'
first = c.event("cycles", sample_type="identifier time")
second = c.event("cpu/event=1/", sample_type="identifier time")
c.event("cycles", sample_type="identifier time")
c.sample(first, time=500)
c.sample(second, time=200)
c.sample(first, time=900)
c.lost(100, 7)
c.lost_samples(3, event=second)
c.throttle(600, 100, 100)
PY
	mount_perffs perf.data
	assert_line "$MNT/summary" 'records: 6' 'records.sample: 3' 'records.lost: 1' 'samples.cycles: 2' 'samples.cpu_event=1_: 1' \
		'samples.cycles.2: 0' 'start_time: 200' 'end_time: 900' 'duration: 700' 'lost_records: 7' 'lost_samples: 3' \
		'lost_samples.cpu_event=1_: 3' 'throttles.cycles: 1'
	assert_line "$MNT/header" 'header_size: 104' 'attr_size: 144' 'attrs.offset: 0x80' 'attrs.size: 432' 'data.offset: 0x230'
}

@test "summary counts by type and by event, and header places the sections" {
	in_both_orders summary
}

name_lists() {
	build_capture perf.data "$1" <<'PY'
c.form = ARGS[0]
c.event("cycles")
c.build_id("11" * 20, "/table", sized=False)
c.build_id("22" * 16, "/short")
for name in "/table", "/my app", "/table":
    c.mmap(1, 1, 0, 1, 0, name)
    c.mmap2(1, 1, 0, 1, 0, "/inline", build_id="33" * 8)
PY
	mount_perffs perf.data
	assert_text "$MNT/filenames" <<<$'/table\n/inline\n/my app'
	assert_text "$MNT/buildids" <<'END'
1111111111111111111111111111111111111111 /table
22222222222222222222222222222222 /short
3333333333333333 /inline
END
}

@test "buildids and filenames list each once, wherever it is stored" {
	in_both_orders name_lists file
	in_both_orders name_lists pipe
}

@test "simpleperf's names count although it changes an event's config" {
	build_capture perf.data <<'PY'
c.event(type=8, config=0x4000, sample_type="id")
c.event(type=0, config=0, sample_type="id")
c.meta_info(event_type_info="cs-etm,8,0\ncpu-cycles,0,0")
PY
	mount_perffs perf.data
	assert_line "$MNT/attrs/0" 'name: cs-etm'
	assert_line "$MNT/attrs/1" 'name: cpu-cycles'
}
