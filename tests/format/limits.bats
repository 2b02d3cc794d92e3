#!/usr/bin/env bats
# Past a stated limit the answer is quick and clear, and a lack of memory or disk is an error.

load ../helpers

# These captures expand too far to be of use to the fuzzer.
unset PERFFS_SEEDS

@test "zstd data that expands without measure is stopped" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip")
c.sample(ip=1)
with c.diverted():
    filler = c.record(68, bytes(65000)).data
with c.compressed(every=1 << 30):
    c.raw(filler * 2000)
c.sample(ip=2)
PY
	capped cat perf.data problems summary >text
	assert_match text 'kind=unsupported .*expands more than the limit of 1000 times'
	assert_line text 'samples: 2'
}

@test "stack dumps may shrink further than other data" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="stack_user")
with c.diverted():
    sample = c.record(9, c.u64(65000) + bytes(65000) + c.u64(8)).data
with c.compressed(every=1 << 30):
    c.raw(sample * 2000)
PY
	(($(stat -c %s perf.data) < 50000))
	capped cat perf.data summary >text
	assert_line text 'samples: 2000' 'records: 2000'
}

@test "an event's endless name is cut, since each sample's line repeats it" {
	build_capture perf.data <<'PY'
c.event("n" * 1000000, sample_type="ip")
c.event_desc()
for n in range(10000):
    c.sample(ip=n)
PY
	capped cat perf.data problems >text
	assert_match text 'area=attr subject=0 cause="its name is cut at the limit of 1024 bytes"'
	assert_equal "$(capped cat perf.data records/sample.txt | grep -cP ' event=n{1024}$')" 10000
}

@test "a long name in every frame cannot fill the memory" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid callchain")
c.mmap(1, 1, 0x10000, 0x10000, 0, "/" + "\x01" * 60000)
c.sample(ip=0x10000, pid=1, tid=1, callchain=range(0x10000, 0x10000 + 8000))
for n in range(1500):
    c.sample(ip=0x10000, pid=1, tid=1, callchain=[0x10000])
PY
	for view in profile/script.txt profile/samples.tsv; do
		if capped cat perf.data "$view" >/dev/null 2>error; then
			fail "$view was read"
		fi
		assert_match error 'more text than the limit of 32 MB'
	done
	capped cat perf.data events/cycles/folded | grep -q ' 1500$'
}

@test "nor can one in each line of maps or threads" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid")
c.comm(7, 7, "\x01" * 60000)
c.mmap(7, 7, 0x1000, 1 << 40, 0, "/" + "\x01" * 60000)
for n in range(600):
    c.mmap(7, 7, 0x10000 + n * 0x2000, 0x1000, 0, "/a")
    c.fork(7, 7, 8 + n, 7)
PY
	assert_equal "$(MEMORY_CAP=100000000 capped cat perf.data processes/7/maps | cut -d' ' -f1 | uniq | wc -l)" 1201
	assert_equal "$(MEMORY_CAP=100000000 capped cat perf.data processes/7/threads | cut -d' ' -f1 | uniq | wc -l)" 601
}

@test "many samples may share one long deferred call chain" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid time callchain")
c.mmap(7, 7, 0x1000, 0x1000, 0, "/" + "a" * 250, time=1)
for n in range(3000):
    c.sample(ip=0x1000, pid=7, time=5 + n, callchain=[CONTEXT_USER_DEFERRED, 1])
c.callchain_deferred(1, range(0x1000, 0x1000 + 127), pid=7, time=5000)
PY
	assert_equal "$(capped cat perf.data profile/script.txt | grep -c aaa)" $((3000 * 127))
}

@test "an endless line of forks is searched only so far, and problems says so" {
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip tid time callchain")
for pid in range(2, 20002):
    c.fork(pid, pid - 1, pid, pid - 1, time=2 * pid)
    c.mmap(pid, pid, pid << 16, 0x1000, 0, "/a", time=2 * pid + 1)
for n in range(100):
    c.sample(pid=20001, time=10 ** 9, callchain=[(n * 100 + k) << 16 for k in range(2000)])
PY
	capped cat perf.data problems events/cycles/top >text
	assert_match text "\"$((20000 - 257)) processes have more ancestors with mappings than the limit of 256"
	assert_equal "$(capped cat perf.data processes/20001/maps | wc -l)" 257
}

@test "names for many events do not hold up the opening" {
	build_capture perf.data <<'PY'
c = Capture(form="pipe")
c.raw(c.header_attr(Attr(size=64)).data * 65000)
c.raw(c.record(65, c.u64(99)).data * 200000)
PY
	capped cat perf.data header >text
	assert_line text 'form: pipe'
}

@test "attrs and features in compressed records cannot fill the memory" {
	build_capture perf.data <<'PY'
import random
c = Capture(form="pipe")
with c.diverted():
    attr = c.record(64, c.pack("II", 0, 65000) + bytes(64992)).data
    feature = c.header_feature(200, bytes(65000)).data
with c.compressed(every=65000):
    c.record(68, random.Random(1).randbytes(50000))
    c.record(68, random.Random(2).randbytes(50000))
    c.record(68, random.Random(3).randbytes(50000))
    c.raw(attr * 1040 + feature * 2070)
PY
	capped cat perf.data problems >text
	assert_match text 'the attrs go on past the limit of 64 MB'
	assert_match text 'features inside compressed or split records pass the limit of 128 MB'
}

@test "a small feature cannot ask for endless text" {
	build_capture perf.data <<'PY'
from builder import features
c.event("cycles")
c.feature(1, features.tracing_data(c, {"s" * 1000000: [""] * 100000}))
c.feature(31, c.pack("II", 1, 400000) + bytes(8 * 400000) + c.pack("I", 900) + b"p" * 900)
PY
	capped cat perf.data problems >text
	assert_match text "subject=tracing_data cause=\"a system's name cannot have 1000000 bytes"
	assert_match text 'subject=pmu_caps cause="its text passes the limit of 256 MB'
}

@test "endless kinds of record end the file" {
	build_capture perf.data <<'PY'
c.event("cycles")
for type in range(100, 5000):
    c.record(type)
PY
	capped cat perf.data problems >text
	assert_match text 'more record types than the limit of 1024'
	assert_equal "$(capped ls perf.data records | wc -l)" 1024
}

@test "events past the limit are named in problems" {
	build_capture perf.data <<'PY'
c = Capture(form="pipe")
record = c.header_attr(Attr(size=64))
c.raw(record.data * 70000)
PY
	capped cat perf.data problems summary >text
	assert_match text 'more events than the limit of 65536'
	assert_match text 'and 3465 more problems like these'
	assert_equal "$(capped ls perf.data events | wc -l)" 65536
}

@test "sizes and counts that no file could hold allocate nothing" {
	for at in 16 32 48 64; do
		build_capture perf.data "$at" <<'PY'
c.event("cycles", sample_type="callchain")
c.record(9, c.u64(1 << 60))
c.record(32769, size=(1 << 32) - 8)
c.write(OUT)
with open(OUT, "r+b") as file:
    file.seek(int(ARGS[0]))
    file.write(c.u64((1 << 63) - 8))
PY
		capped cat perf.data header summary filenames >/dev/null
		capped cat perf.data problems >text
		assert_match text 'cannot have size 4294967288'
	done
}

@test "a full temporary folder is an error, not a short view" {
	unshare --mount true 2>/dev/null || skip "a small tmpfs needs the right to mount"
	build_capture perf.data <<'PY'
c.event("cycles", sample_type="ip")
with c.compressed():
    for n in range(60000):
        c.sample(ip=n)
PY
	mkdir small
	for input in perf.data -; do
		# shellcheck disable=SC2016 # The inner shell expands these.
		run -1 --separate-stderr unshare --mount sh -c \
			'mount -t tmpfs -o size=600k tmpfs small && cat perf.data | TMPDIR=small "$0" cat "$1" summary' "$PERFFS" "$input"
		[[ -z $output ]]
		# shellcheck disable=SC2154 # run sets it.
		[[ $stderr == *"cannot write a temporary file (see TMPDIR): No space left on device" ]]
	done
}

# all_files CAPTURE [DIRECTORY]: every file's path.
all_files() {
	local name
	for name in $("$PERFFS" ls "$1" "${2:-}"); do
		if [[ $("$PERFFS" ls "$1" "${2:-}/$name") == "${2:-}/$name" ]]; then
			echo "${2:-}/$name"
		else
			all_files "$1" "${2:-}/$name"
		fi
	done
}

# survives_scarcity CAPTURE: whichever allocation fails, the tree is whole, or the failure is reported.
survives_scarcity() {
	local files count number status
	mapfile -t files < <(all_files "$1")
	local read=(on_one_cpu env LD_PRELOAD="$PWD/scarce_memory" "$PERFFS" cat "$1" "${files[@]}")
	count=$("${read[@]}" 2>&1 >whole)
	((count > 50))
	for ((number = 1; number <= count; number += 1 + count / ${ALLOCATION_TRIES:-150})); do
		status=0
		FAIL_ALLOCATION=$number "${read[@]}" >got 2>message || status=$?
		if ((status == 0)); then
			cmp whole got || fail "allocation $number: the text differs, and nothing was said"
		else
			assert_equal "$status at $number" "1 at $number"
			grep -qi memory message || fail "allocation $number: $(cat message)"
		fi
	done
}

@test "a failed allocation is an error, not a crash or a short view" {
	! is_sanitized || skip "a sanitizer has its own allocator"
	compile_program scarce_memory -shared -fPIC
	record_program recorded.data spin -g -z
	survives_scarcity recorded.data
	PYTHONPATH=$TESTS /usr/bin/python3 -B -m builder.tracepoints tracepoints.data 0
	survives_scarcity tracepoints.data
	PYTHONPATH=$TESTS /usr/bin/python3 -B -m builder.etm etm 0
	survives_scarcity etm/perf.data
}
