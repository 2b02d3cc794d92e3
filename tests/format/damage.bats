#!/usr/bin/env bats
# A damaged capture shows every whole record, and `problems` says where and why.

load ../helpers

# damaged LINE: mounts samples at times 1 and 2 with what the line of Python makes between them.
# $AT is the offset of that.
damaged() {
	AT=$(build_capture perf.data <<PY
c.hostname("box")
c.event("cycles", sample_type="identifier ip time callchain")
c.event("other", sample_type="identifier ip time raw")
c.sample(time=1)
$1
c.sample(time=2)
c.write(OUT)
print(hex(c.records[1].offset))
PY
	)
	mount_perffs perf.data
	assert_text "$MNT/features/hostname" <<<box
}

# survives LINE REGEX: both samples are shown, and the one problem is at the damage.
survives() {
	damaged "$1"
	assert_match "$MNT/records/sample.txt" ' time=1 '
	assert_match "$MNT/records/sample.txt" ' time=2 '
	assert_match "$MNT/problems" "offset=$AT .*$2"
	assert_equal "$(wc -l <"$MNT/problems")" 1
	assert_equal "$(cat "$MNT"/records/* | grep -c "^offset=$AT ")" 1
	jq -e . "$MNT"/jsonl/* >/dev/null
}

killed() {
	build_capture perf.data <<'PY'
c.killed = True
c.hostname("box")
c.event("cycles")
for n in range(3):
    c.sample(time=n)
c.raw(c.records[0].data[:20])
PY
	mount_perffs perf.data
	assert_equal "$(field time "$MNT/records/sample.txt")" '0 1 2'
	assert_match "$MNT/problems" 'killed'
	[[ ! -e $MNT/features/hostname ]]
}

@test "a killed recorder's samples are all shown" {
	in_both_orders killed
}

@test "a recording that is still running can be read" {
	need_perf_record
	compile_program spin
	perf record -q -N --no-bpf-event -e cpu-clock:u -m 1 -o perf.data -- sh -c 'while [ ! -e stop ]; do ./spin; done' 3>&- &
	has_samples() {
		[[ $("$PERFFS" cat perf.data records/sample.txt 2>/dev/null) ]]
	}
	wait_until has_samples
	mount_perffs perf.data
	cp "$MNT/records/sample.txt" "$MNT/problems" .
	touch stop
	wait $!
	assert_match problems 'still'
	assert_same <(field time sample.txt) <("$PERFFS" cat perf.data records/sample.txt | head -n "$(wc -l <sample.txt)" | field time -)
}

# cut_anywhere FORM
cut_anywhere() {
	build_capture perf.data "$1" >cuts.txt <<'PY'
import random
random.seed(3)
c.form = ARGS[0]
c.hostname("box")
c.event("cycles", sample_type="ip time callchain")
for n in range(30):
    c.sample(time=n, callchain=range(random.randrange(9)))
    if n % 7 == 3:
        c.auxtrace(bytes(64))
c.write(OUT)
size = len(c.encode())
ends = {record.offset + len(record.data): record.type for record in c.records}
cuts = [cut for cut in range(min(ends), size) if cut not in ends]
for cut in random.sample(cuts, 20) + [size - 1]:
    print(cut, sum(end <= cut and type == 9 for end, type in ends.items()))
PY
	"$PERFFS" cat perf.data records/sample.txt >whole.txt
	while read -r size samples; do
		echo "cut at $size"
		head -c "$size" perf.data >cut.data
		if ((samples)); then
			head -n "$samples" whole.txt | assert_prints "$PERFFS" cat cut.data records/sample.txt
		else
			assert_refusal 1 'no such' "$PERFFS" cat cut.data records/sample.txt
		fi
		"$PERFFS" cat cut.data problems | grep -q '^offset=0x'
	done <cuts.txt
}

@test "a file cut anywhere keeps its whole records and says so" {
	in_both_orders cut_anywhere file
}

@test "a pipe cut anywhere keeps its whole records and says so" {
	in_both_orders cut_anywhere pipe
}

@test "a file cut inside its header or attrs opens, and says so" {
	for size in 8 12 16 50 103 110 200; do
		head -c "$size" "$DEMO" >cut.data
		"$PERFFS" cat cut.data header summary problems >all.txt
		assert_match all.txt '^offset=0x.* kind=truncated '
	done
}

zero_size() {
	damaged 'c.record(9, size=0)'
	assert_match "$MNT/records/sample.txt" ' time=1 '
	assert_match "$MNT/problems" "offset=$AT .*size"
}

@test "a record of size 0 is reported, and the records and features around it stay" {
	in_both_orders zero_size
}

@test "a count that runs past its record spoils only that record" {
	in_both_orders survives 'c.record(9, c.u64(100, 0x10, 9, 1 << 61))' 'call ?chain'
	in_both_orders survives 'c.record(9, c.u64(200, 0x10, 9) + c.u32(1 << 31, 0))' raw
	in_both_orders survives 'c.record(16, c.u32(1, 1) + c.u64(1 << 60))' namespace
	in_both_orders survives 'c.record(69, c.u64(1 << 59))' id_index
}

@test "a record that is too short for its type spoils only itself" {
	for type in 1 2 3 4 9 10 17 22 72 74 76 78 79 84 85 86 32769 32770 32775 32776; do
		echo "type $type"
		survives "c.record($type, bytes(2))" ''
	done
}

@test "a sample of an unknown event is kept and reported" {
	in_both_orders survives 'c.sample(id=999, time=9)' 999
}

unknown_type() {
	survives "c.record($1, bytes.fromhex('0102030405060708'))" "$1"
	assert_match "$MNT/records/unknown_$1.txt" '=0102030405060708'
}

@test "unknown types are shown in hex and named in problems" {
	for type in 0 40 99 32790 4000000000; do
		in_both_orders unknown_type "$type"
	done
}

@test "broken zstd data is reported, and plain records after it are shown" {
	damaged 'c.record(81, b"this is not zstd")'
	assert_equal "$(field time "$MNT/records/sample.txt")" '1 2'
	assert_match "$MNT/problems" "offset=$AT .*(zstd|compress)"
}

@test "a zstd stream that ends inside a record is reported" {
	damaged $'with c.compressed():\n    c.sample(time=9)\n    c.record(9, bytes(8), size=64)'
	assert_equal "$(field time "$MNT/records/sample.txt")" '1 9 2'
	assert_match "$MNT/problems" '(zstd|compress)'
}

@test "split pieces with no end are reported" {
	damaged 'c.record(32772, bytes(16))'
	assert_equal "$(field time "$MNT/records/sample.txt")" '1 2'
	assert_match "$MNT/problems" '[Ss][Pp][Ll][Ii][Tt]'
}

@test "text after the end of a pipe is reported" {
	build_capture perf.data <<'PY'
c.form = "pipe"
c.event("cycles")
c.sample(time=1)
c.raw(b"[ perf record: Woken up 1 times to write data ]\n")
PY
	mount_perffs perf.data
	assert_equal "$(field time "$MNT/records/sample.txt")" 1
	assert_match "$MNT/problems" '^offset=0x'
}

@test "a broken feature spoils no other, and no record" {
	damaged 'c.feature(4, c.u32(1 << 30)); c.arch("riscv64"); c.finished_round()'
	assert_text "$MNT/features/arch" <<<riscv64
	assert_equal "$(field time "$MNT/records/sample.txt")" '1 2'
	assert_match "$MNT/problems" 'offset=0x.*osrelease'
}

@test "a cut file of a directory capture is named, and spoils no other" {
	build_capture perf.data <<'PY'
c.form = "directory"
c.event("cycles")
c.finished_init()
for n in range(3):
    part = c.part()
    part.sample(time=2 * n)
    part.sample(time=2 * n + 1)
PY
	truncate -s -3 perf.data/data.1
	mount_perffs perf.data
	assert_equal "$(field time "$MNT/records/sample.txt")" '0 1 2 4 5'
	assert_match "$MNT/problems" ' part=data\.1 '
	mount_perffs perf.data/data
	assert_match "$MNT/problems" 'open the directory'
}

@test "with random bytes changed, every view of what still opens can be read" {
	for seed in $(seq 30); do
		echo "seed $seed"
		/usr/bin/python3 -S - "$DEMO" "$seed" <<'PY'
import random, sys
random.seed(int(sys.argv[2]))
data = bytearray(open(sys.argv[1], "rb").read())
for _ in range(12):
    data[random.choice([random.randrange(8, 1500), random.randrange(len(data))])] = random.choice([0, 1, 0x80, 0xff])
open("perf.data", "wb").write(data)
PY
		run "$PERFFS" ls perf.data
		if ((status != 0)); then
			assert_refusal 1 perf.data "$PERFFS" ls perf.data
			continue
		fi
		mount_perffs perf.data
		find "$MNT" -type f ! -name '*.data' ! -name '*.tar' ! -name '*.pprof' -exec cat {} + >all.txt
		cat "$MNT"/export/*.{data,tar} >/dev/null 2>&1 || [[ -s $MNT/problems ]]
		iconv -f UTF-8 -t UTF-8 all.txt >/dev/null
		find "$MNT" -name '*.jsonl' -exec jq . {} + >/dev/null
		unmount_perffs
	done
}

@test "compressed data that ends inside a zstd block is reported, though no record is half expanded" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip")
with c.compressed():
    c.sample(ip=1)
with c.compressed():
    for n in range(100):
        c.sample(ip=n * n)
c.record(81, c.records.pop().data[8:-20])
PY
	mount_perffs perf.data
	assert_line "$MNT/summary" 'samples: 1'
	assert_match "$MNT/problems" 'kind=truncated .*the records of its last zstd block are not shown'
}

@test "a gap among a directory's files is reported" {
	build_capture perf.data <<'PY'
c = Capture(form="directory")
c.event("cycles", sample_type="ip")
for n in range(3):
    c.part().sample(ip=n)
PY
	assert_prints "$PERFFS" cat perf.data problems </dev/null
	rm perf.data/data.1
	mount_perffs perf.data
	assert_line "$MNT/summary" 'samples: 2'
	assert_match "$MNT/problems" 'kind=missing area=data cause="the directory has data.2 but no data.1,'
}
