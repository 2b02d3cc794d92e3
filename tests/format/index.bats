#!/usr/bin/env bats
# Other cores guess where records start, to index a large capture. No view may depend on their luck.

load ../helpers

setup() {
	common_setup
	(($(nproc) > 1)) || skip "this needs two cores"
}

# build_mixture SEED ODDITY: 5 MB of records, and in `counts` the lines that `summary` must have.
build_mixture() {
	build_capture perf.data "$@" <<'PY'
import collections, random
random.seed(int(ARGS[0]))
oddity = ARGS[1]
c.form = "pipe" if oddity == "late" else "file"
events = [c.event("a", sample_type="identifier ip tid time raw"), c.event("b", sample_type="identifier time callchain"),
          c.event("untimed", sample_type="identifier raw")]
# Inside a sample, this looks like a row of small samples.
decoy = bytes(4) + c.pack("IHHQ", 9, 0, 16, 200) * 60
counts = collections.Counter()
times = []
for n in range(10000):
    event = random.choices(events, [20, 5, 1, 5][:len(events)])[0]
    time = random.choice([0] + [n + random.randrange(1, 5000)] * 50)
    fields = {"raw": decoy if oddity == "decoys" and n % 3 == 0 else bytes(4 + 8 * random.randrange(130))}
    if event.name in ("b", "late"):
        fields = {"callchain": [n] * 30}
    if event.name != "untimed":
        fields["time"] = time
        times += [time] * bool(time)
    c.sample(event, **fields)
    counts["samples." + event.name] += 1
    if n % 90 == 0:
        c.lost_samples(n, event=events[1], time=n)
        counts["lost_samples"] += n
    if n % 1100 == 0 and oddity == "payloads":
        c.debug(5, "its time is its own")
    if n % 70 == 0:
        c.finished_round()
    if n % 2600 == 2599 and oddity == "payloads":
        c.auxtrace(decoy[4:] * random.randrange(400))
    if n % 2600 == 2599 and oddity == "unaligned":
        c.record(50, b"odd!")
    if n % 2600 == 2599 and oddity == "compressed":
        with c.compressed():
            c.comm(1, 1, "packed", time=n)
    if n == 6000 and oddity == "late":
        events.append(Attr("late", ids=[7], sample_type="identifier time callchain"))
        c.header_attr(events[-1])
        c.event_update(7, name="late")
counts.update(samples=10000, start_time=min(times), end_time=max(times))
with open("counts", "w") as out:
    out.writelines(f"{key}: {value}\n" for key, value in counts.items())
PY
}

# Reading `summary` first makes the whole index in one go.
assert_same_on_one_core() {
	local views=(summary problems records/sample.txt timeline/records.txt export/perf.data)
	"$PERFFS" cat perf.data "${views[@]}" >all
	on_one_cpu "$PERFFS" cat perf.data "${views[@]}" | cmp - all
}

check_mixture() {
	local lines
	build_mixture "$@"
	"$PERFFS" cat perf.data summary >totals
	mapfile -t lines <counts
	assert_line totals "${lines[@]}"
	assert_same_on_one_core
}

@test "all cores count what was recorded, in either byte order" {
	in_both_orders check_mixture 1 none
}

@test "bytes that only look like records are not counted" {
	check_mixture 2 decoys
	check_mixture 3 payloads
}

@test "unaligned records, compressed ones and late attrs read the same on all cores" {
	for oddity in unaligned compressed late; do
		echo "oddity: $oddity"
		check_mixture 4 "$oddity"
	done
}

@test "damage far into a capture reads the same on all cores" {
	build_mixture 5 none
	truncate --size 4000001 perf.data
	assert_same_on_one_core
	grep -q 'ends inside' all
	head -c 3000 /dev/zero | dd of=perf.data bs=1 seek=2500000 conv=notrunc status=none
	assert_same_on_one_core
	grep -q 'zeros.*; the next [0-9]* bytes are not shown' all
}

# build_long_prelude MAPPINGS_BEFORE ATTRS MAPPINGS_AFTER: a pipe whose last attr and first name come after its first sample.
build_long_prelude() {
	build_capture perf.data "$@" <<'PY'
before, attrs, after = map(int, ARGS)
c.form = "pipe"
layout = "identifier ip tid time period"
c.event(None, sample_type=layout)
def add_mappings(count):
    c.raw(c.mmap2(7, 7, 0x10000, 0x1000, 0, "/lib/x.so", time=1).data * count)
add_mappings(before)
for n in range(attrs):
    c.header_attr(Attr(None, [1000 + n], type=4, config=n, sample_type=layout))
add_mappings(after)
late = Attr(None, [200], config=1, sample_type=layout)
c.sample(late, ip=0x10010, pid=7, time=5, period=1)
c.event_update(100, name="renamed")
add_mappings(900)
c.header_attr(late)
c.sample(late, ip=0x10010, pid=7, time=7, period=1)
PY
}

@test "what is known at the opening does not depend on the number of cores" {
	for sizes in "2500 0 0" "3000 70 0" "3000 70 700" "4000 70 0" "4000 70 1400" "4000 70 2100" "160000 0 0"; do
		echo "sizes: $sizes"
		read -r before attrs after <<<"$sizes"
		build_long_prelude "$before" "$attrs" "$after"
		assert_equal "$("$PERFFS" ls perf.data attrs | wc -l)" $((attrs + 2))
		assert_same_on_one_core
	done
}

@test "many compressed blocks read the same on all cores, with plain records among them" {
	build_capture perf.data <<'PY'
c.event("a", sample_type="ip time raw")
for start in range(0, 24000, 8000):
    with c.compressed():
        for n in range(start, start + 7000):
            c.sample(ip=n, time=n + 1, raw=n.to_bytes(4, "little") * 399)
    for n in range(start + 7000, start + 8000):
        c.sample(ip=n, time=n + 1, raw=bytes(1004))
PY
	assert_same_on_one_core
	assert_line all "samples: 24000"
	"$PERFFS" cat perf.data summary records/sample.txt | grep -oP '^offset.* time=\K\d+' | cmp - <(seq 24000)
}
