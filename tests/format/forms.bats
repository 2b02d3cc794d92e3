#!/usr/bin/env bats
# The same records read the same in every container.

load ../helpers

# build_ordinary [LINE...]: perf.data with two events of different layouts. The lines of Python run first,
# and may set options of `c`, `attr` (more arguments for the events) and `wrapped` (a context for the samples).
build_ordinary() {
	{
		printf '%s\n' 'import contextlib' 'attr = {}' 'wrapped = contextlib.nullcontext' "$@"
		cat <<'PY'
c.hostname("box")
cycles = c.event("cycles", sample_type="identifier ip tid time period", **attr)
faults = c.event("page-faults", type=1, config=2, sample_type="identifier ip tid time addr cpu", **attr)
c.comm(7, 8, "app", time=1)
with wrapped():
    c.sample(cycles, ip=0x1001, pid=7, tid=8, time=2, period=10)
    c.sample(faults, ip=0x1002, pid=7, tid=8, time=3, addr=0xdead, cpu=5)
    c.sample(cycles, ip=0x1003, pid=7, tid=8, time=4, period=30, mode="kernel")
c.exit(7, 1, 8, 1, time=5, event=faults, cpu=6)
PY
	} | build_capture perf.data
}

# reads_as_ordinary HEADER_LINE [LINE...]
reads_as_ordinary() {
	build_ordinary "${@:2}"
	mount_perffs perf.data
	assert_line "$MNT/header" "$1" "byte_order: $BYTE_ORDER-endian"
	assert_records sample <<'END'
time=2 pid=7 tid=8 mode=user ip=0x1001 period=10 id=100 event=cycles
time=3 cpu=5 pid=7 tid=8 mode=user ip=0x1002 addr=0xdead id=200 event=page-faults
time=4 pid=7 tid=8 mode=kernel ip=0x1003 period=30 id=100 event=cycles
END
	assert_equal "$(field time "$MNT/records/comm.txt")" 1
	assert_equal "$(field cpu "$MNT/records/exit.txt")" 6
	[[ $* == *header_size* ]] || assert_text "$MNT/features/hostname" <<<box
	assert_no_problems
}

@test "file form" {
	in_both_orders reads_as_ordinary 'form: file'
}

@test "pipe form" {
	in_both_orders reads_as_ordinary 'form: pipe' 'c.form = "pipe"'
}

@test "a 32-bit writer's feature bitmap" {
	in_both_orders reads_as_ordinary 'form: file' 'c.word_size = 32'
}

@test "attrs behind the data and the features" {
	in_both_orders reads_as_ordinary 'form: file' 'c.attrs_last = True'
}

@test "the early 72-byte header" {
	in_both_orders reads_as_ordinary 'form: file' 'c.header_size = 72'
}

@test "the legacy magic PERFFILE" {
	in_both_orders reads_as_ordinary 'form: file' 'c.legacy_magic = True' 'attr["size"] = 64'
	in_both_orders reads_as_ordinary 'form: pipe' 'c.legacy_magic = True' 'attr["size"] = 64' 'c.form = "pipe"'
}

@test "attrs of every published size, and longer" {
	for size in 64 72 80 96 104 112 120 136 144 176 256; do
		in_both_orders reads_as_ordinary 'form: file' "attr['size'] = $size"
	done
	in_both_orders reads_as_ordinary 'form: pipe' 'attr["size"] = 256' 'c.form = "pipe"'
}

@test "an attr whose size is 0, or less than its slot" {
	in_both_orders reads_as_ordinary 'form: file' 'attr.update(size=64, stated_size=0)'
	in_both_orders reads_as_ordinary 'form: pipe' 'attr.update(size=64, stated_size=0)' 'c.form = "pipe"'
	in_both_orders reads_as_ordinary 'form: file' 'attr.update(size=128, stated_size=120)'
}

@test "zstd in both record types, with records that straddle payloads" {
	for type in 81 83; do
		in_both_orders reads_as_ordinary 'form: file' "wrapped = lambda: c.compressed($type, every=5)"
		in_both_orders reads_as_ordinary 'form: pipe' "wrapped = lambda: c.compressed($type, every=70)" 'c.form = "pipe"'
	done
}

@test "zstd without the feature that announces it" {
	in_both_orders reads_as_ordinary 'form: file' 'wrapped = c.compressed' 'c.feature(27, None)'
}

@test "simpleperf's split records" {
	in_both_orders reads_as_ordinary 'form: file' 'wrapped = lambda: c.split(every=13)'
}

@test "plain records between compressed ones keep their place in the file" {
	build_capture perf.data <<'PY'
c.event("cycles")
for n in range(0, 9000, 3):
    with c.compressed(every=33):
        c.sample(time=n)
        c.sample(time=n + 1)
    c.sample(time=n + 2)
PY
	mount_perffs perf.data
	assert_equal "$(field time "$MNT/records/sample.txt")" "$(seq -s ' ' 0 8999)"
	assert_equal "$(ls "$MNT/records")" sample.txt
	assert_no_problems
}

directory_form() {
	build_capture perf.data <<'PY'
c.form = "directory"
c.event("cycles")
c.comm(7, 7, "app", time=1)
parts = [c.part() for _ in range(12)]
parts[0].sample(time=30)
with parts[2].compressed(every=9):
    parts[2].sample(time=20)
with parts[3].compressed():
    parts[3].sample(time=40)
parts[11].sample(time=10)
PY
	for capture in perf.data perf.data/; do
		mount_perffs "$capture"
		assert_line "$MNT/header" 'form: directory'
		assert_equal "$(field time "$MNT/records/sample.txt")" '30 20 40 10'
		assert_no_problems
	done
}

@test "directory form, with empty files and a zstd stream in each" {
	in_both_orders directory_form
}

late_attr() {
	build_capture perf.data <<'PY'
c.form = "pipe"
c.event("cycles", sample_type="identifier ip")
for n in range(20000):
    c.sample(ip=1)
late = Attr(ids=[7], type=1, sample_type="identifier time")
c.header_attr(late)
c.event_update(7, name="late")
c.sample(late, time=99)
PY
	mount_perffs perf.data
	assert_match "$MNT/records/sample.txt" ' time=99 .*event=late$'
	assert_line "$MNT/attrs/1" 'name: late'
	assert_no_problems
}

@test "an attr that arrives late in a pipe" {
	in_both_orders late_attr
}

records_ahead_of_attrs() {
	build_capture perf.data "$1" <<'PY'
import contextlib
c.form = "pipe"
first = Attr(ids=[1], sample_type="identifier ip time")
second = Attr(ids=[2], type=1, sample_type="identifier time")
with c.compressed() if ARGS[0] == "zstd" else contextlib.nullcontext():
    c.sample(first, time=10)
    c.header_attr(first)
    c.sample(second, time=40)
    c.lost_samples(3, event=second)
    c.header_attr(second)
    c.sample(second, time=20)
    for n in range(20000):
        c.sample(first, time=30)
PY
	printf cut >>perf.data
	mount_perffs perf.data
	assert_line "$MNT/summary" 'records.sample: 20003' 'records.header_attr: 2' 'samples.cycles: 20001' 'samples.cpu-clock: 2' \
		'start_time: 10' 'end_time: 40' 'lost_samples: 3' 'lost_samples.cpu-clock: 3'
	assert_equal "$(field time "$MNT/events/cpu-clock/samples.txt")" '20 40'
	assert_equal "$(cd "$MNT/attrs" && echo *)" '0 1'
	assert_equal "$(field kind "$MNT/problems")" 'truncated missing'
}

@test "records that come just ahead of their attr in a pipe count for its event" {
	in_both_orders records_ahead_of_attrs plain
	records_ahead_of_attrs zstd
}

samples_ahead_of_ids() {
	build_capture perf.data "$1" <<'PY'
first = c.event("first", sample_type="identifier time")
second = c.event("second", ids=[555], sample_type="identifier ip time")
if ARGS[0] == "event_desc":
    c.form = "pipe"
    c.feature(12, c.event_desc())
second.ids = []
c.sample(first, time=1)
c.sample(second, id=555, ip=99, time=2)
if ARGS[0] == "event_id":
    c.event_id([(1, 555)])
PY
	mount_perffs perf.data
	assert_equal "$(field event "$MNT/records/sample.txt")" 'first second'
	assert_line "$MNT/summary" 'samples.first: 1' 'samples.second: 1' 'end_time: 2'
	assert_no_problems
}

@test "so do samples whose ID only event_desc gives, or an EVENT_ID record just after them" {
	samples_ahead_of_ids event_desc
	samples_ahead_of_ids event_id
}

late_ids() {
	build_capture perf.data <<'PY'
first = c.event("first", sample_type="ip id time")
second = c.event("second", sample_type="ip id time period")
c.sample(first, id=0)
c.event_id([(1, 555)])
c.sample(second, id=555, period=3)
PY
	mount_perffs perf.data
	assert_equal "$(field event "$MNT/records/sample.txt")" 'first second'
	assert_equal "$(field period "$MNT/records/sample.txt")" 3
	assert_no_problems
}

@test "ID 0 is the first event, and simpleperf adds IDs on the way" {
	in_both_orders late_ids
}

plain_ids() {
	build_capture perf.data <<'PY'
layout = "ip tid time addr id stream_id cpu"
first = c.event("first", sample_type=layout)
second = c.event("second", ids=[200, 201], sample_type=layout + " period")
c.sample(second, id=201, period=3)
c.sample(first)
c.lost_samples(4, event=second, id=201, stream_id=100, cpu=100)
PY
	mount_perffs perf.data
	assert_equal "$(field event "$MNT/records/sample.txt")" 'second first'
	assert_equal "$(field event "$MNT/records/lost_samples.txt")" second
}

@test "without IDENTIFIER, the ID is found among the other fields" {
	in_both_orders plain_ids
}

old_pipe() {
	build_capture perf.data <<'PY'
c.form = "pipe"
c.event(config=0x3c, type=4, size=80)
c.header_event_type(0x3c, "old-name")
for type, text in enumerate(["box", "3.4.0", "3.4", "x86_64"], 69):
    c.record(type, c.string(text))
c.record(73, c.u32(4, 4))
c.sample(time=5)
PY
	mount_perffs perf.data
	assert_text "$MNT/features/hostname" <<<box
	assert_text "$MNT/features/version" <<<3.4
	assert_text "$MNT/features/arch" <<<x86_64
	assert_match "$MNT/records/sample.txt" ' time=5 .*event=old-name'
	[[ ! -e $MNT/records/auxtrace.txt ]]
	assert_no_problems
}

@test "old Google pipes, whose types from 69 are features" {
	in_both_orders old_pipe
}

payloads() {
	build_capture perf.data "$1" <<'PY'
c.form = ARGS[0]
c.event("cycles")
with c.diverted() as decoys:
    c.sample(time=666)
c.auxtrace(decoys[0].data * 40000)
c.sample(time=1)
c.auxtrace(b"odd")
c.sample(time=2)
c.kernel_symbol("x" * 70001)
c.sample(time=3)
with c.split():
    c.kernel_symbol("y" * 200000)
c.sample(time=4)
PY
	mount_perffs perf.data
	assert_equal "$(field time "$MNT/records/sample.txt")" '1 2 3 4'
	assert_equal "$(field size "$MNT/records/auxtrace.txt")" '1600000 3'
	assert_equal "$(jq '.kallsyms | length' "$MNT/jsonl/kernel_symbol.jsonl" | xargs)" '70001 200000'
	assert_no_problems
}

@test "payloads, sizes past 16 bits and odd sizes are stepped over" {
	in_both_orders payloads file
	in_both_orders payloads pipe
}

# agrees_with_perf [PERF_OPTION...]
agrees_with_perf() {
	rm -rf perf.data
	record_program perf.data spin --sample-cpu "$@"
	mount_perffs perf.data
	perf script -i perf.data --ns -G -F tid,cpu,time,period,ip |
		awk '{ gsub(/[^0-9a-f ]/, ""); sub(/^0+/, "", $3); print $1, $2 + 0, $3, $4, "0x" $5 }' | sort >expected.txt
	(($(wc -l <expected.txt) > 20))
	sed -E 's/.* time=(\S+) cpu=(\S+) .* tid=(\S+) .* ip=(\S+) period=(\S+) .*/\3 \2 \1 \5 \4/' "$MNT/records/sample.txt" |
		sort | diff expected.txt -
	assert_line "$MNT/filenames" "$(realpath spin)"
	assert_no_problems
}

@test "real recordings agree with perf script: plain, with call chains, compressed and as a directory" {
	agrees_with_perf
	agrees_with_perf -g
	agrees_with_perf -z
	agrees_with_perf --threads
}
