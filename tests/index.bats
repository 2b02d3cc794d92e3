#!/usr/bin/env bats
# Other cores guess where records start, to index a large capture. No view may depend on their luck.

load helpers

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
	grep -q 'cannot have size 0' all
}
