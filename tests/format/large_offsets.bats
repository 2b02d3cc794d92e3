#!/usr/bin/env bats
# Captures whose offsets do not fit in 32 bits.

load ../helpers

# make_capture OUT NAME: NAME is mapped on both sides of a gap, which is the payload of an AUXTRACE
# record and a hole in the file. ./offsets gets those of the two samples.
make_capture() {
	NAME=$2 build_capture "$1" <<'PY'
import os
GAP = 4 << 30
name = os.environ["NAME"]
c.event("cycles", sample_type="ip tid time period")
c.hostname("far")
c.build_id("11" * 20, name)
first = c.sample(ip=0x1010, pid=7, tid=7, time=30, period=1)
c.mmap2(7, 7, 0x4000, 0x1000, 0, name, time=5)
aux = c.record(71, c.u64(GAP, 0, 0) + c.u32(0, -1, 0, 0))
c.comm(7, 7, "late", time=10)
c.mmap2(7, 7, 0x8000, 0x1000, 0, name, time=15)
last = c.sample(ip=0x1020, pid=7, tid=7, time=20, period=2)
data = bytearray(c.encode())
hole, end = aux.offset + len(aux.data), last.offset + len(last.data)
data[48:56] = c.u64(end + GAP - first.offset)
table = c.encode_features(c.all_features(), end + GAP)
with open(OUT, "wb") as file:
    file.write(data[:hole])
    file.seek(hole + GAP)
    file.write(data[hole:end] + table)
c.written = True
with open("offsets", "w") as file:
    print(hex(first.offset), hex(last.offset + GAP), file=file)
PY
}

@test "records and features that lie past 4 GB are read, in file order and in time order" {
	make_capture perf.data /app/server
	read -r near far <offsets
	mount_perffs perf.data
	assert_no_problems
	assert_line "$MNT/features/hostname" far
	assert_equal "$(field offset "$MNT/records/sample.txt")" "$near $far"
	assert_equal "$(field offset <(grep ^type=sample "$MNT/timeline/records.txt"))" "$far $near"
	assert_match "$MNT/events/cycles/folded" '^late;.* 3$'
	assert_equal "$(stat -c %s "$MNT/export/perf.data")" "$(stat -c %s perf.data)"
	assert_same <(tail -c 4096 "$MNT/export/perf.data") <(tail -c 4096 perf.data)
}

@test "a rename past 4 GB gives the capture that the builder writes with the new name" {
	(($(df --output=avail -BG . | tr -dc 0-9) > 8)) || skip "a save fills the hole, and less than 8 GB are free"
	local longer=/a/name/so/long/that/it/outgrows/the/padding/of/its/entry/among/the/build/ids/server
	make_capture perf.data /app/server
	make_capture expected.data "$longer"
	mount_perffs perf.data nobackup
	sed -i "s,^/app/server,$longer," "$MNT/filenames"
	assert_no_problems
	cmp perf.data expected.data
	# bats keeps a test's folder until the whole run ends.
	rm perf.data
}
