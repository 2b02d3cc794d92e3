#!/usr/bin/env bats
# export/perf.data: one uncompressed, repaired file in file form.

load ../helpers
load ../rewrite/rewrite

export_capture() {
	"$PERFFS" cat capture export/perf.data >exported
	"$PERFFS" cat exported problems >found
	assert_prints sed /unknown_200/d found </dev/null
}

# The same records and features in any form; `expected` is always a plain file.
exports_as_plain_file() {
	build_pair "$@" <<'PY'
from contextlib import nullcontext
from builder import features
c.form = edit(ARGS[0], "file")
c.attrs_last = edit("attrs_last" in ARGS, False)
c.event("cycles", sample_type="identifier ip tid time", size=edit(136, 128))
c.event("faults", sample_type="identifier ip tid time", size=edit(112, 128))
c.feature(12, None)
c.feature(3, pad(c.string("box")))
c.feature(1, pad(features.tracing_data(c, {})))
c.feature(200, b"unknown!")
c.build_id("aa" * 20, "/app")
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/app", time=1)
c.auxtrace(b"a trace!" * 200000)
stream = c.part() if c.form == "directory" else c
packs = edit(ARGS[1:2] in (["81"], ["83"]), False)
with stream.compressed(int(ARGS[1]), every=9999) if packs else nullcontext():
    stream.records += [stream.sample(c.attrs[n % 2], ip=n, pid=7, time=n + 2) for n in range(7)] * 9000
PY
	export_capture
	cmp exported expected
}

@test "a file, a pipe and a directory export as the same plain file" {
	in_both_orders exports_as_plain_file file attrs_last
	in_both_orders exports_as_plain_file pipe
	exports_as_plain_file directory
}

@test "compressed records are expanded" {
	in_both_orders exports_as_plain_file file 81
	exports_as_plain_file pipe 83
}

@test "the mounted export has its exact size, and reads at any offset" {
	exports_as_plain_file file 81
	mount_perffs capture
	assert_equal "$(stat -c %s "$MNT/export/perf.data")" "$(stat -c %s expected)"
	assert_same <(tail -c 1234567 "$MNT/export/perf.data") <(tail -c 1234567 expected)
}

repairs() {
	build_pair <<'PY'
c.killed = edit(True, False)
c.event(sample_type="ip tid time")
c.sample(ip=1, pid=7, time=1)
edit(c.header_build_id, c.build_id)("aa" * 8, "/app")
c.auxtrace(b"a trace!")
c.feature(3, edit(c.string("lost"), None))
c.raw(edit(c.pack("IHH", 9, 0, 32) + b"half", b""))
PY
	export_capture
	cmp exported expected
}

@test "a killed capture gets its size, its table and its index, and loses only a partial record" {
	in_both_orders repairs
}

@test "an attr that uses its newer fields keeps them" {
	build_capture capture <<<'c.event("cycles", size=144, config3=5)'
	export_capture
	"$PERFFS" cat exported attrs/0 >attr
	assert_line attr "size: 136" "config3: 0x5"
}

@test "simpleperf's split records stay split, and its compressed traces and INIT_MAP are expanded" {
	build_pair <<'PY'
from contextlib import nullcontext
from builder.zstd import Compressor
c.event(sample_type="ip tid time")
c.index_count = False
c.feature(27, None)
init_map = Stream(c.byte_order, c.attrs)
for stream in c, init_map:
    with edit(stream.compressed(), nullcontext()):
        stream.mmap(7, 7, 0x1000, 0x1000, 0, "/app")
c.feature(134, init_map.lay_out(0))
with c.split():
    c.kernel_symbol("ffff T symbol\n" * 9000)
trace = b"a trace!" * 50000
last_block = b"\1\0\0"
c.auxtrace(edit(Compressor().flush(trace) + last_block, trace))
PY
	export_capture
	cmp exported expected
}

# perf_reads_export: perf finds as many samples in the export as the tree has, and some.
perf_reads_export() {
	local samples
	export_capture
	samples=$("$PERFFS" cat capture records/sample.txt | wc -l)
	((samples > 0))
	assert_equal "$(perf_samples exported)" "$samples"
	assert_equal "$(perf script -f -i exported -F ip | wc -l)" "$samples"
}

@test "perf reads the export of a piped, a compressed and a threaded recording" {
	record_program - spin >capture
	perf_reads_export
	rm capture
	record_program capture spin -z
	perf_reads_export
	rm capture
	record_program capture spin --threads
	perf_reads_export
}

has_samples() {
	[[ -n $("$PERFFS" cat capture records/sample.txt 2>/dev/null | head -n 1) ]]
}

@test "perf reads the export of a recording that was killed" {
	need_perf_record
	compile_program spin
	touch running
	perf record -q -N --no-bpf-event -e cpu-clock:u -m 1 -o capture -- sh -c 'while [ -e running ]; do ./spin; done' >/dev/null 2>&1 3>&- &
	local recorder=$! status=0
	wait_until has_samples || status=$?
	kill -KILL "$recorder"
	rm running
	wait "$recorder" || true
	((status == 0))
	assert_match <("$PERFFS" cat capture problems) killed
	perf_reads_export
}

newer_capture() {
	build_capture capture <<'PY'
c.form = "pipe"
c.event("cycles", sample_type="ip tid time period", size=176)
c.hostname("box")
c.bpf_metadata("program", {"key": "value"})
with c.compressed(83):
    c.comm(7, 7, "app", time=1)
    for n in range(5):
        c.sample(ip=0x1000, pid=7, time=2 + n, period=1)
PY
	perf_reads_export
}

@test "perf reads the export of a capture with newer attrs and records" {
	command -v perf >/dev/null || skip "perf is not installed"
	in_both_orders newer_capture
}

joins_deferred_chains() {
	build_pair <<'PY'
c.event("cycles", sample_type="ip tid time callchain", defer_callchain=edit(1, 0), defer_output=edit(1, 0))
c.hostname("box")
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/app", time=1)
kernel = [CONTEXT_KERNEL, 0xffffffff81000000]
for cookie in range(1, 6001):
    user = [0x1000 + cookie % 99, 0x1800]
    for time in 3 * cookie, 3 * cookie + 1:
        chain = kernel + edit([CONTEXT_USER_DEFERRED, cookie], [CONTEXT_USER, *user])
        c.sample(ip=kernel[1], pid=7, time=time, callchain=chain, mode="kernel")
    if edit(True, False):
        c.callchain_deferred(cookie, user, pid=7, time=3 * cookie + 2)
PY
	export_capture
	cmp exported expected
}

@test "deferred call chains are joined to their samples, and no attr announces them" {
	in_both_orders joins_deferred_chains
}
