#!/usr/bin/env bats
# Time order, wall time, and events/NAME/.

load ../helpers

# values KEY FILE: that key's value on each line that has it.
values() {
	grep -oE "(^| )$1=[^ ]*" "$2" | cut -d= -f2
}

# build_shuffled OUT HOW [compressed]: 60,000 samples, numbered by their period, with many equal
# times. order.txt has the numbers in stable time order.
build_shuffled() {
	build_capture "$1" "$2" "${3:-}" <<'PY'
import contextlib, random
random.seed(7)
c.event("a", sample_type="identifier ip tid time period callchain")
c.event("b", sample_type="identifier time period")
count = 60000
times = {
    "random": [random.randrange(1, 20000) for _ in range(count)],
    "falling": [(count - n) // 3 + 1 for n in range(count)],
    "equal": [5] * count,
    "per-cpu": [n // 8000 * 1000 + n % 500 * 2 + 1 for n in range(count)],
}[ARGS[0]]
with c.compressed() if ARGS[1] else contextlib.nullcontext():
    for n, time in enumerate(times):
        if n % 3:
            c.sample(c.attrs[0], time=time, period=n, callchain=[n] * (n % 20))
        else:
            c.sample(c.attrs[1], time=time, period=n)
        if n % 1000 == 0:
            c.finished_round()
with open("order.txt", "w") as order:
    order.writelines(f"{n}\n" for n in sorted(range(count), key=times.__getitem__))
PY
}

check_shuffled() {
	build_shuffled perf.data "$@"
	mount_perffs perf.data
	values period "$MNT/timeline/records.txt" | cmp - order.txt
	values period "$MNT/events/a/samples.txt" | cmp - <(awk '$1 % 3' order.txt)
	jq .period "$MNT/events/b/samples.jsonl" | cmp - <(awk '$1 % 3 == 0' order.txt)
	# The same lines as in records/, each once.
	cut -d' ' -f2- "$MNT/timeline/records.txt" | sort | cmp - <(sort "$MNT"/records/*)
}

@test "the order is stable whatever the rounds say" {
	for how in random falling equal per-cpu; do
		echo "times: $how"
		check_shuffled "$how"
	done
}

@test "compressed and big-endian captures are put in order too" {
	BYTE_ORDER=big check_shuffled random compressed
}

@test "a record with no time stays behind one that has its time in a field of its own, however far" {
	build_capture perf.data <<'PY'
c.event("a", sample_type="ip time")
c.sample(time=1000)
c.debug(5, "early")
for n in range(40000):
    c.finished_round()
PY
	"$PERFFS" cat perf.data timeline/records.txt >timeline
	assert_equal "$(values type timeline | uniq | xargs)" 'debug finished_round sample'
}

@test "the timeline has an exact size and can be read at any offset" {
	build_shuffled perf.data random
	"$PERFFS" cat perf.data timeline/records.jsonl >whole
	mount_perffs perf.data
	for offset in 7000000 12345 3999999; do
		assert_same <(tail -c "+$offset" whole | head -c 900000) \
			<(dd if="$MNT/timeline/records.jsonl" iflag=skip_bytes,count_bytes skip=$((offset - 1)) count=900000 bs=100K status=none)
	done
	assert_equal "$(stat -c %s "$MNT/timeline/records.jsonl")" "$(stat -c %s whole)"
}

@test "more records than are sorted in memory go through a temporary file" {
	build_capture perf.data <<'PY'
from array import array
c = Capture(byte_order="little")
c.event("a", sample_type="time")
count = 1100000
words = array("Q", [9 | 16 << 48, 0]) * count
words[1::2] = array("Q", (n * 7919 % count + 1 for n in range(count)))
c.raw(words.tobytes())
PY
	"$PERFFS" cat perf.data events/a/samples.txt | cut -d' ' -f2 | cut -d= -f2 | cmp - <(seq 1100000)
	mkdir relative
	TMPDIR=relative mount_perffs perf.data
	assert_equal "$(head -n 1 "$MNT/events/a/samples.txt" | cut -d' ' -f2)" time=1
	TMPDIR=/nonexistent run -1 "$PERFFS" cat perf.data events/a/samples.txt
	[[ $output == *"cannot create a temporary file in /nonexistent"* ]]
}

@test "a directory's files are merged, and a record without a time stays behind the one before it" {
	build_capture perf.data <<'PY'
c = Capture(form="directory")
c.event("a", sample_type="tid time")
c.comm(1, 1, "early", trailer=False)
c.comm(1, 1, "late", time=25)
c.finished_round()
for times in [30, 10], [20, 30, 5]:
    part = c.part()
    for time in times:
        part.sample(pid=1, time=time)
PY
	mount_perffs perf.data
	jq -r '[.type, .part, .time // empty] | join(" ")' "$MNT/timeline/records.jsonl" >order
	assert_text order <<'END'
comm data
sample data.1 5
sample data.0 10
sample data.1 20
comm data 25
finished_round data
sample data.0 30
sample data.1 30
END
}

@test "records larger than a block keep their place" {
	build_capture perf.data <<'PY'
c.event("a", sample_type="time")
c.sample(time=9)
with c.split():
    c.kernel_symbol("x" * 400000)
c.sample(time=3)
c.auxtrace(b"\1" * 300000)
c.sample(time=6)
PY
	mount_perffs perf.data
	assert_equal "$(values type "$MNT/timeline/records.txt" | xargs)" "sample auxtrace sample sample kernel_symbol"
	assert_equal "$(values kallsyms "$MNT/timeline/records.txt" | wc -c)" 400001
}

check_wall_time() {
	build_capture perf.data "$1" <<'PY'
c = Capture(form=ARGS[0])
c.event("a", sample_type="tid time")
c.clock_data(1, 1711586712640913120, 5000000000)
c.sample(time=5000000007)
c.comm(1, 1, "app", time=6000000000)
c.sample(time=1000000000)
PY
	mount_perffs perf.data
	assert_equal "$(values wall "$MNT/timeline/records.txt" | xargs)" \
		"2024-03-28T00:45:08.640913120Z 2024-03-28T00:45:12.640913127Z 2024-03-28T00:45:13.640913120Z"
	assert_equal "$(jq -r .wall "$MNT/events/a/samples.jsonl" | tail -n 1)" 2024-03-28T00:45:12.640913127Z
	assert_line "$MNT/summary" "clock: monotonic" "start_time: 1000000000" "duration: 4000000007" \
		"start_wall: 2024-03-28T00:45:08.640913120Z" "end_wall: 2024-03-28T00:45:12.640913127Z"
}

@test "clock data gives wall times" {
	in_both_orders check_wall_time file
	in_both_orders check_wall_time pipe
}

@test "simpleperf's realtime clock is wall time, and perf's own clock gives none" {
	for clock in realtime perf; do
		build_capture "$clock.data" "$clock" <<'PY'
c.event("a", sample_type="time")
c.meta_info(clockid=ARGS[0])
c.sample(time=951782400000000001)
PY
		"$PERFFS" cat "$clock.data" summary timeline/records.txt >"$clock.txt"
		assert_line "$clock.txt" "clock: $clock"
	done
	assert_equal "$(values wall realtime.txt)" 2000-02-29T00:00:00.000000001Z
	run -1 grep wall perf.txt
}

@test "order and wall times agree with perf script" {
	record_program perf.data spin -k CLOCK_MONOTONIC
	mount_perffs perf.data
	TZ=UTC perf script -i perf.data --ns -F tod | awk '{ print $1 "T" $2 "Z" }' >expected
	[[ -s expected ]]
	values wall "$MNT/events/cpu-clock:u/samples.txt" | diff expected -
}

@test "every event has a directory, under a name that is safe and its own" {
	build_capture perf.data <<'PY'
for name in "cycles", "cpu/event=0x3c/", "cycles", "..", "a\nb", "cycles.2":
    c.sample(c.event(name, sample_type="identifier time"), time=1)
c.event("idle", sample_type="identifier time")
PY
	mount_perffs perf.data
	for link in "$MNT"/events/*/attr; do
		echo "$(basename "$(dirname "$link")") $(readlink "$link") $(wc -l <"${link%attr}samples.txt")"
	done | sort -k 2 >events
	assert_text events <<'END'
cycles ../../attrs/0 1
cpu_event=0x3c_ ../../attrs/1 1
cycles.2 ../../attrs/2 1
_. ../../attrs/3 1
a_b ../../attrs/4 1
cycles.2.5 ../../attrs/5 1
idle ../../attrs/6 0
END
	cmp "$MNT/events/cycles.2/attr" "$MNT/attrs/2"
	"$PERFFS" cat perf.data events/idle/attr | cmp - "$MNT/attrs/6"
}
