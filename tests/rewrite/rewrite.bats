#!/usr/bin/env bats
# What a rewrite touches and keeps. Most tests build a capture twice, as it is and as it should become.

load ../helpers
load rewrite

ID=0123456789abcdef0123456789abcdef01234567
MOVE='/app/server -> /srv/build/a/much/longer/place/that/needs/more/than/sixty-four/bytes/server'

# Starts a script with an event, and with the name that $MOVE changes.
prelude() {
	echo "name = edit('${MOVE% -> *}', '${MOVE#* -> }')"
	echo 'c.event("cycles", sample_type="ip tid time period")'
	echo 'c.hostname("box")'
	cat
}

rename_everywhere() {
	prelude <<'PY' | build_pair "$@"
c.form = ARGS[0]
c.attrs_last = "attrs_last" in ARGS
c.killed = "killed" in ARGS
c.word_size = 32 if "narrow" in ARGS else 64
c.index_count = "uncounted" not in ARGS
c.header_size = 72 if "early" in ARGS else 104
c.auxtrace(b"first tr")
c.mmap(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.auxtrace(bytes(range(251)) * 8000)
c.comm(7, 7, "/app/server", time=2)
c.mmap2(7, 7, 0x2000, 0x1000, 0, "/app/server2", time=3)
c.mmap2(7, 7, 0x3000, 0x1000, 0, name, ino=5, time=4)
c.auxtrace(b"third tr")
c.header_build_id("aa" * 20, name)
c.record(50, b"/app/server\0\0\0\0\0")
for stream in [c.part(), c.part()] if c.form == "directory" else [c]:
    stream.sample(ip=0x1000, pid=7, time=5, period=1)
    stream.mmap2(7, 7, 0x4000, 0x1000, 0, name, build_id="aa" * 20, time=6)
c.build_id("bb" * 20, "/lib/libc.so")
c.build_id("aa" * 20, name)
c.cmdline("perf", "record", "/app/server")
c.feature(200, b"/app/server\0\0\0\0\0")
PY
	save filenames <<<"$MOVE"
	assert_expected
	save filenames <<<"${MOVE#* -> } -> ${MOVE% -> *}"
	diff -r capture before
}

@test "a rename reaches every record and entry, moves every offset, and can be undone" {
	in_both_orders rename_everywhere file
}

@test "the same in a pipe, a directory and a killed capture" {
	in_both_orders rename_everywhere pipe
	in_both_orders rename_everywhere directory
	in_both_orders rename_everywhere file killed
}

@test "the same with attrs last, simpleperf's index, a 32-bit writer and the earliest header" {
	in_both_orders rename_everywhere file attrs_last uncounted
	in_both_orders rename_everywhere file narrow
	in_both_orders rename_everywhere file early
}

@test "large stretches are copied right, however far they shift" {
	local growth
	for growth in 0 8 1024; do
		build_pair "$growth" <<'PY'
import random
c.event("cycles")
for _ in range(5):
    c.mmap(7, 7, 0x1000, 0x1000, 0, edit("/a", "/b" + "x" * int(ARGS[0])))
    c.auxtrace(random.Random(1).randbytes(700000))
PY
		save filenames <<<"/a -> $("$PERFFS" cat expected filenames)"
		assert_expected
	done
}

@test "the report names each change, what is unknown, and what is only mentioned" {
	rename_everywhere file
	save_with_sed buildids "s,^a+ /app/server,aa$(printf 'a%.0s' {1..38}) /x,; /libc/d; \$a 0102 /app/server2"
	assert_text report <<'END'
renamed /app/server -> /x
added build ID 0102 of /app/server2
removed build ID bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb of /lib/libc.so
warning: feature 200 is unknown; any name, ID or offset in it is copied unchanged
warning: record type 50 is unknown; any name, ID or offset in it is copied unchanged
note: features/cmdline still mentions /app/server
note: command lines, thread and event names, tracepoint data and stack dumps keep their text
END
}

cut_capture() {
	prelude <<'PY' | build_pair
c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.sample(ip=0x1000, pid=7, time=2, period=1)
last = c.mmap2(7, 7, 0x2000, 0x1000, 0, "/half/of/this/is/lost", time=3)
c.write(OUT)
open(OUT, "r+b").truncate(last.offset + 80)
PY
	save filenames <<<"$MOVE"
	assert_expected
	assert_match report '^warning: the capture is damaged'
	append_lines buildids "$ID /other"
	assert_file buildids <<<"$ID /other"
	assert_same <(tail -c 80 capture) <(tail -c 80 before)
}

@test "a cut capture keeps its last, partial record" {
	in_both_orders cut_capture
}

@test "a capture that is cut at any point of its features is edited, with nothing lost" {
	prelude <<'PY' | build_pair
c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.build_id("aa" * 20, "/lib/a")
c.build_id("bb" * 20, "/lib/b")
PY
	local size end
	end=$(stored before f.end)
	for size in 0 8 24 48 100 148 200 248 260; do
		head -c $((end + size)) before >capture
		"$PERFFS" cat capture buildids >ids
		append_lines buildids "$ID /app/server"
		save filenames <<<"$MOVE"
		echo "$ID ${MOVE#* -> }" >>ids
		assert_file buildids <ids
		((size < 100 || size == 148 || size == 248)) || assert_same <(tail -c 8 capture) <(head -c $((end + size)) before | tail -c 8)
	done
}

change_ids() {
	build_pair "$@" <<'PY'
c.form = ARGS[0]
c.event("cycles", sample_type="ip tid time period")
short, long, gone = edit("aa" * 20, "0102"), edit("bb" * 8, "0f" * 20), edit("cc" * 20, "")
c.build_id(short, "/short", sized=edit(False, True))
c.build_id(long, "/long")
c.build_id(edit("dd" * 20, "ee" * 20), "/unsized", sized=False)
if gone:
    c.build_id(gone, "/gone")
    c.header_build_id(gone, "/gone")
c.header_build_id(long, "/long")
for name, id in ("/short", short), ("/long", long), ("/gone", gone), ("/empty", edit("", "77")):
    c.mmap2(7, 7, 0x1000, 0x1000, 0, name, build_id=id, time=1)
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/long", ino=9, time=2)
PY
	save buildids <<END
0102 /short
0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f0f /long
eeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeeee /unsized
77 /empty
END
	assert_expected
}

@test "an ID changes or goes in the table, in records and in MMAP2 together" {
	in_both_orders change_ids file
	in_both_orders change_ids pipe
}

add_entries() {
	build_pair "$@" <<'PY'
c.form = ARGS[0]
c.attrs_last = "attrs_last" in ARGS
c.killed = "killed" in ARGS
c.word_size = 32 if "narrow" in ARGS else 64
c.event("cycles", sample_type="ip tid time period")
c.hostname("box")
if "empty" in ARGS and edit(True, False):
    c.feature(2, b"")
add = edit(lambda *words, **more: None, c.header_build_id if c.killed else c.build_id)
add("02", "/lib/m.ko", mode="kernel")
add("03", "/app", mode="user")
add("01", "[kernel.kallsyms]", mode="kernel")
add("04", "/unmapped", mode="user")
c.mmap(-1, 0, 0xffff0000, 0x1000, 0, "[kernel.kallsyms]_text", mode="kernel")
c.mmap(-1, 0, 0xffff8000, 0x1000, 0, "/lib/m.ko", mode="kernel")
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/app", ino=9, data=True, time=1)
c.auxtrace(b"a trace!")
PY
	save buildids <<'END'
01 [kernel.kallsyms]_text
02 /lib/m.ko
03 /app
04 /unmapped
END
	assert_expected
}

@test "new IDs make a table, with each mapping's CPU mode" {
	in_both_orders add_entries file
	in_both_orders add_entries file attrs_last narrow
	in_both_orders add_entries file empty
	in_both_orders add_entries directory
}

@test "where there can be no table, new IDs become records ahead of the mappings" {
	in_both_orders add_entries pipe
	in_both_orders add_entries file killed
}

@test "a new table goes between the features around it" {
	prelude <<'PY' | build_pair
from builder import features
c.feature(1, features.tracing_data(c, {}))
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/app", time=1)
edit(lambda *words: None, c.build_id)("01", "/app")
PY
	save buildids <<<"01 /app"
	assert_decodes_as_expected
}

compressed() {
	prelude <<'PY' | build_pair "$@"
import random
c.form = ARGS[0]
c.feature(27, c.u32(0, 1, 3, 1, 4096))
stream = c.part() if c.form == "directory" else c
pick = random.Random(1)
stream.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
for _ in range(3):
    with stream.compressed(int(ARGS[1]), every=1001):
        for n in range(100):
            stream.sample(ip=pick.randrange(1 << 60), pid=7, time=n, period=1)
            stream.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=n)
        stream.record(50, pick.randbytes(60000))
    stream.finished_round()
    c.auxtrace(b"a trace!")
PY
	save filenames <<<"$MOVE"
	assert_decodes_as_expected
	[[ $1 != directory ]] || return 0
	assert_equal "$(stored capture '[type for type in f.types() if type in (9, 81, 83)]')" "[$2]"
	assert_equal "$(stored capture 'max(f.expansions())[0]')" 4096
	[[ $1 == pipe ]] || assert_equal "$(stored capture 'f.index_is_right()')" True
}

@test "compressed data stays compressed, in its own record type and within mmap_len" {
	in_both_orders compressed file 81
	in_both_orders compressed file 83
	compressed pipe 83
	compressed directory 81
}

@test "compressed data that holds no edited name keeps its bytes" {
	prelude <<'PY' | build_pair
c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
with c.compressed(every=50):
    c.mmap2(7, 7, 0x2000, 0x1000, 0, "/other", time=2)
c.mmap2(7, 7, 0x3000, 0x1000, 0, name, time=3)
PY
	save filenames <<<"$MOVE"
	assert_expected
}

@test "a killed recording keeps the half record inside its compressed data" {
	prelude <<'PY' | build_pair
c.killed = True
with c.compressed():
    c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
    c.raw(c.pack("IHH", 9, 0, 40) + b"half")
PY
	save filenames <<<"$MOVE"
	assert_decodes_as_expected
	assert_equal "$(stored capture 'sum(size for size, _ in f.expansions())')" "$(stored expected 'next(f.expansions())[0]')"
}

@test "damaged compressed data that would have to change is refused" {
	prelude <<'PY' | build_pair
with c.compressed():
    c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.record(81, b"\xff" * 16)
PY
	refuses filenames 'compressed data that is damaged' <<<"$MOVE"
}

simpleperf_places() {
	prelude <<'PY' | build_pair
from builder.features import file_entry, file2_entry, message
id = edit("aa" * 20, "0123456789abcdef0123456789abcdef01234567")
c.build_id(id, name, sized=False)
c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.dso(2, 0, 0, name)
with c.split(every=24):
    c.dso(2, 0, 0, name)
    c.kernel_symbol("ffff T /app/server\n" * 9)
for number, entry in (128, file_entry), (132, file2_entry):
    extra = message((99, "unknown"), (98, 0))
    c.feature(number, entry(c, "/a", 2) + entry(c, name, 2, 0, [(1, 2, "/app/server")], offset=4, extra=extra) + entry(c, "/z", 2))
c.feature(130, message((1, message((1, "/jit"), (2, 4))), (1, message((2, 3), (1, name)))))
c.feature(131, b"1234abc")
binary = message((1, name), (2, id), (3, message((1, 0x1000))))
c.feature(133, message((1, "simpleperf:EtmBranchList"), (2, binary), (3, message((2, message((1, name), (2, id)))))))
init_map = Stream(c.byte_order, c.attrs)
init_map.comm(7, 7, "app")
init_map.mmap(7, 7, 0x1000, 0x1000, 0, name)
c.feature(134, init_map.lay_out(0))
PY
	save filenames <<<"$MOVE"
	save_with_sed buildids "s/^a+/$ID/"
	assert_expected
	cp capture before
	refuses filenames 'must be UTF-8' <<<"${MOVE#* -> } -> /\\xff"
}

@test "simpleperf's records and features follow an edit" {
	in_both_orders simpleperf_places
}

@test "simpleperf's compressed data and INIT_MAP end their zstd frames" {
	prelude <<'PY' | build_pair
c.feature(27, None)
init_map = Stream(c.byte_order, c.attrs)
for stream in c, init_map:
    with stream.compressed():
        stream.mmap(7, 7, 0x1000, 0x1000, 0, name)
        with stream.split(every=24):
            stream.dso(2, 0, 0, name)
c.feature(134, init_map.lay_out(0))
PY
	save filenames <<<"$MOVE"
	assert_decodes_as_expected
	assert_equal "$(stored capture '[ended for _, ended in f.expansions()]')" '[True]'
}

@test "a new entry for simpleperf looks like its own" {
	prelude <<'PY' | build_pair
c.meta_info(simpleperf_version="1")
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/app", time=1)
c.feature(2, edit(None, c.build_id_entry("ab" * 20, "/app", type=67, multiple=64, sized=False)))
PY
	save buildids <<<"abababababababababababababababababababab /app"
	assert_expected
}

@test "the oldest tables, which have no pids, keep that form" {
	build_pair <<'PY'
c.event("cycles")
def entry(id, name, misc):
    return c.pack("IHH", 0, misc, 96) + bytes([id] * 20 + [20 if misc >> 15 else 0, 0, 0, 0]) + cstring(name, 64)
c.feature(2, entry(1, "[kernel.kallsyms]", 1) + entry(2, edit("/old", "/new"), 2) + edit(b"", entry(3, "/more", 0x8002)))
PY
	refuses buildids 'oldest form of build-ID table' < <("$PERFFS" cat capture buildids | sed 1d)
	save_with_sed buildids "s,/old,/new,; \$a $(printf '03%.0s' {1..20}) /more"
	assert_expected
}

@test "a cut capture that states the largest size of data stays cut as it grows" {
	prelude <<'PY' | build_pair
c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
PY
	truncate -s "$(od -A n -t u8 -j 40 -N 8 capture | xargs)" capture
	printf '\xff%.0s' {1..8} | dd of=capture bs=1 seek=48 conv=notrunc status=none
	save buildids <<<'1234 /x.ko'
	assert_file buildids <<<'1234 /x.ko'
	assert_match <("$PERFFS" cat capture problems) 'the file is cut short'
}

@test "features in any order, with gaps between them, keep their bytes" {
	prelude <<'PY' | build_pair
def backwards(features, offset):
    body, slots = b"", {}
    for number, data in reversed(features.items()):
        body += b"gap!"
        slots[number] = c.u64(offset + 16 * len(features) + len(body), len(data))
        body += data
    return b"".join(slots[number] for number in features) + body + b"trailing"
c.encode_features = backwards
c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.auxtrace(b"a trace!")
c.build_id("aa", name)
c.feature(1, b"")
PY
	save filenames <<<"$MOVE"
	assert_expected
}

@test "sections that overlap, and a record that would outgrow its header, are refused" {
	prelude <<'PY' | build_pair
c.mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.build_id("aa", name)
c.encode_features = lambda features, offset: c.u64(offset + 16 * len(features), 100) * len(features) + features[2]
PY
	refuses filenames 'sections overlap' <<<"$MOVE"
	prelude <<'PY' | build_pair
c.record(1, c.u32(7, 7) + c.u64(0, 1, 0) + cstring("/app/server") + bytes(65464), misc=2)
PY
	refuses filenames 'more than its header can state' <<<"$MOVE"
}

@test "a directory capture keeps its other files, and so does its backup" {
	prelude <<'PY' | build_pair
import os
c.form = "directory"
c.part().mmap2(7, 7, 0x1000, 0x1000, 0, name, time=1)
c.part()
c.write(OUT)
os.mkdir(OUT + "/kcore_dir")
open(OUT + "/kcore_dir/modules", "w").write("m 1 0\n")
os.symlink("kcore_dir/modules", OUT + "/link")
PY
	chmod 750 capture
	"$PERFFS" write capture filenames <<<"$MOVE"
	assert_expected
	diff -r capture.orig before
	assert_equal "$(stat -c %a capture) $(readlink capture/link)" "750 kcore_dir/modules"
	assert_refusal 1 'needs a new path' "$PERFFS" write -o output=expected capture.orig filenames <<<"$MOVE"
}

@test "perf reads a renamed, compressed recording as it read the original" {
	record_program capture spin -z
	perf script -f -i capture -F tid,time,ip,sym >original
	mv spin moved
	save filenames <<<"$(pwd -P)/spin -> $(pwd -P)/moved"
	perf script -f -i capture -F tid,time,ip,sym | diff original -
	assert_match original ' [a-z_]+$'
	assert_match <(stored capture 'f.types()') 81
}

@test "perf lists an ID that was added to a pipe" {
	record_program - spin >capture
	append_lines buildids "$ID $(pwd -P)/spin"
	assert_match <(perf buildid-list -f -i - <capture) "^$ID .*/spin$"
}

@test "random captures and edits give the capture that was built with those edits" {
	PYTHONPATH=$TESTS /usr/bin/python3 -BS "$TESTS/rewrite/property.py" "$PERFFS" "${SEED:-1}" "${SEEDS:-80}"
}

@test "a capture that ends inside a zstd block is not rewritten, but its export is" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip")
with c.compressed():
    c.mmap(1, 1, 0x1000, 0x1000, 0, "/old")
with c.compressed():
    for n in range(100):
        c.sample(ip=n * n)
c.record(81, c.records.pop().data[8:-20])
PY
	cp perf.data before
	run -1 "$PERFFS" write perf.data filenames <<<'/old -> /new'
	[[ $output == *"ends inside a zstd block"* ]]
	cmp before perf.data
	"$PERFFS" cat perf.data export/perf.data >exported.data
	"$PERFFS" write exported.data filenames <<<'/old -> /new'
	assert_equal "$("$PERFFS" cat exported.data filenames)" /new
}
