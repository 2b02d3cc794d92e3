#!/usr/bin/env bats
# Reading goes on behind damage, invents nothing, and says what the capture lacks.

load ../helpers

# spoil_anywhere HOW FORM: for several places, each record that the damage spares is shown, and no other.
spoil_anywhere() {
	build_capture perf.data "$@" "$PERFFS" <<'PY'
import random, re, subprocess
how, c.form, perffs = ARGS
random.seed(how)
c.event("cycles", sample_type="ip tid time period callchain")
for n in range(6000):
    c.sample(ip=0x400000 + n, pid=9, time=(1 << 40) + 40 * n * 65536, period=n + 1, callchain=range(1, random.randrange(2, 20)))
    if n % 97 == 0:
        c.mmap2(9, 9, 0x1000, 0x1000, 0, "/bin/app", time=1 << 40)
        c.finished_round()
c.write(OUT)
whole = open(OUT, "rb").read()
samples = [record for record in c.records if record.type == 9]

def read(*files):
    return subprocess.run([perffs, "cat", OUT, *files], check=True, capture_output=True, text=True).stdout.splitlines()

def shown():
    return [line.partition(" ")[2] for line in read("records/sample.txt")]

lines = shown()
for _ in range(12):
    data = bytearray(whole)
    start = end = random.choice(samples[:-200]).offset
    if how == "text":
        data[start:start] = random.choice([b"\n", b"ok\n", b"hello\n", "\x1b[1m\u00e9t\u00e9\x1b[0m\n".encode(), b"a long line\n" * 20000])
    elif how == "zeros":
        start = start // 512 * 512 + 512
        end = start + random.choice([512, 4096])
        data[start:end] = bytes(end - start)
    else:
        end = start + random.randrange(8, 4096)
        data[start:end] = random.randbytes(end - start)
    open(OUT, "wb").write(data)
    spared = [line for line, record in zip(lines, samples) if record.offset + len(record.data) <= start or record.offset >= end]
    assert shown() == spared, (start, end)
    gaps = [line for line in read("problems") if " area=data " in line]
    assert len(gaps) == 1 and re.search(r"^offset=0x.*the next \d+ bytes are not shown", gaps[0]), gaps
PY
}

@test "a zeroed sector or page hides only the records that it touches" {
	in_both_orders spoil_anywhere zeros file
}

@test "noise hides only the records that it touches" {
	in_both_orders spoil_anywhere noise file
}

@test "text that a program printed into a pipe hides no record" {
	in_both_orders spoil_anywhere text pipe
}

@test "a program that prints between any two records hides none, and the capture lacks nothing" {
	build_capture perf.data <<'PY'
c.form = "pipe"
c.event("cycles")
for n in range(50):
    c.sample(time=n + 1)
    c.raw(b"step %d\n" % n)
PY
	mount_perffs perf.data
	assert_equal "$(field time "$MNT/records/sample.txt")" "$(seq -s ' ' 50)"
	assert_equal "$(grep -c 'area=data cause="text stands' "$MNT/problems")" 50
	assert_no_match "$MNT/problems" area=losses
}

@test "a record whose size is too large hides none of those that it covers" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="time")
for n in range(1, 30):
    c.record(9, c.u64(n), size=100 if n == 5 else None)
PY
	mount_perffs perf.data
	assert_equal "$(field time "$MNT/records/sample.txt")" "1 2 3 4 $(seq -s ' ' 6 29)"
	assert_match "$MNT/problems" 'area=losses subject=bytes cause="16 of 464 bytes of records \(3.45%\)'
}

# with_gap OUT NAME GAP [compressed]: NAME is mapped on both sides of the bytes that the Python expression GAP makes.
with_gap() {
	build_capture "$@" <<'PY'
from contextlib import nullcontext
c.event("cycles", sample_type="ip tid time")
for side in 0, 1:
    with c.compressed() if ARGS[2:] else nullcontext():
        c.mmap2(7, 7, 0x1000, 0x1000, 0, ARGS[0], time=1)
        for n in range(4):
            c.sample(ip=0x1000, pid=7, time=10 * side + n + 1)
    for _ in range(3):
        c.finished_round()
    if side == 0:
        c.raw(eval(ARGS[1]))
PY
}

@test "the export has what was rescued, and a save edits it and keeps the damaged bytes" {
	with_gap perf.data /bin/app 'b"\xff" * 13'
	"$PERFFS" cat perf.data export/perf.data >exported
	assert_prints "$PERFFS" cat exported problems </dev/null
	assert_line <("$PERFFS" cat exported summary) 'samples: 8'
	"$PERFFS" write perf.data filenames <<<'/bin/app -> /somewhere/else/app'
	with_gap expected /somewhere/else/app 'b"\xff" * 13'
	cmp perf.data expected
}

@test "compressed records go on behind text, and are edited there" {
	with_gap perf.data /bin/app 'b"hello\n"' compressed
	"$PERFFS" write perf.data filenames <<<'/bin/app -> /bin/other'
	mount_perffs perf.data
	assert_equal "$(field filename "$MNT/records/mmap2.txt")" '/bin/other /bin/other'
	assert_line "$MNT/summary" 'samples: 8'
	grep -qa hello perf.data
}

@test "compressed records behind lost bytes are not expanded, and a save keeps them" {
	with_gap perf.data /bin/app 'b"\xff" * 13' compressed
	"$PERFFS" cat perf.data records/compressed.txt | cut -d ' ' -f 2- >before
	"$PERFFS" write perf.data filenames <<<'/bin/app -> /bin/other'
	mount_perffs perf.data
	assert_equal "$(field filename "$MNT/records/mmap2.txt")" /bin/other
	assert_line "$MNT/summary" 'samples: 4'
	assert_match "$MNT/problems" 'the next 13 bytes are not shown, and later compressed records only as hex'
	assert_same before <(cut -d ' ' -f 2- "$MNT/records/compressed.txt")
}

@test "a file of noise, of headers that lead nowhere, or of gaps, takes linear time and shows no record that it lacks" {
	for filling in 'random.randbytes(30 << 20)' 'c.pack("IHH", 9, 0, 65524 + 4) * 8 + (c.pack("IHH", 9, 0, 32776) + bytes(8)) * 500000' \
		'(b"x\n" + c.pack("IHH", 68, 0, 8)) * 100000'; do
		build_capture perf.data "$filling" <<'PY'
import random
random.seed(1)
c.event("cycles", sample_type="time")
c.sample(time=1)
c.raw(bytes([255] * 8) + eval(ARGS[0]) + bytes([255] * 70000))
for n in range(3):
    c.sample(time=n + 2)
PY
		capped cat perf.data records/sample.txt >samples.txt
		assert_equal "$(field time samples.txt)" '1 2 3 4'
	done
}

@test "a file that is cut short says what share of its records is missing" {
	end=$(build_capture perf.data <<'PY'
c.event("cycles", sample_type="time")
for n in range(100):
    c.sample(time=n + 1)
c.write(OUT)
print(c.records[25].offset + 3)
PY
	)
	truncate -s "$end" perf.data
	assert_match <("$PERFFS" cat perf.data problems) 'area=losses subject=bytes cause="1200 of 1600 bytes of records \(75.00%\)'
}

# lost LINE...: the problems of 150 samples and these lines of Python.
lost() {
	printf '%s\n' 'c.event("cycles", sample_type="identifier ip time")' 'for n in range(150): c.sample(time=n + 1)' "$@" |
		build_capture perf.data
	"$PERFFS" cat perf.data problems >found
}

@test "lost samples are a problem, with their share, and count once" {
	lost 'c.lost(100, 800, time=200)' 'c.lost(100, 50, time=201)'
	assert_text found <<END
kind=missing area=losses subject=samples cause="850 of 1000 samples (85.00%) were lost while recording; \
record with a larger buffer (-m) or at a lower rate"
END
	# perf's closing count has no time, and takes in the LOST records; the hardware's are on top.
	lost 'c.lost(100, 800, time=200)' 'c.lost_samples(830, time=0)' 'c.lost_samples(20, time=201)'
	assert_match found '"850 of 1000 samples'
	lost 'c.lost_samples(0, time=0)' 'c.record(13, c.u64(500, 0, 100), misc=1 << 15)'
	assert_text found </dev/null
}

@test "a save is refused if a damaged size would then fit, and swallow samples" {
	build_capture perf.data <<'PY'
c.event("cycles")
c.mmap(7, 7, 0x1000, 0x1000, 0, "/a")
c.record(9, c.u64(0), size=840)  # Up to the end, once the name has grown.
for time in range(1, 5):
    c.sample(ip=0x1000, pid=7, time=time)
c.mmap(7, 7, 0x1000, 0x1000, 0, "/a")
PY
	assert_match <("$PERFFS" cat perf.data summary) '^samples: 4$'
	cp perf.data before.data
	assert_refusal 1 'would hide samples' "$PERFFS" write perf.data filenames <<<"/$(printf 'b%.0s' {1..600})"
	cmp before.data perf.data
}
