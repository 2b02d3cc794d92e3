#!/usr/bin/env bats
# -o follow: the tree keeps up with a recording.

load ../helpers
load follow

# make_finished FORM [compressed]: what ./finished will be once it is recorded. Only its features name the event.
make_finished() {
	build_capture finished "$@" <<'PY'
from contextlib import nullcontext
c.form = ARGS[0]
c.event("a-name-of-its-own", sample_type="ip tid time period")
c.hostname("box")
c.comm(7, 7, "app", time=1)
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/bin/app", time=2)
streams = [c.part(), c.part()] if c.form == "directory" else [c]
for number, stream in enumerate(streams):
    with stream.compressed(every=5000) if ARGS[1:] else nullcontext():
        for n in range(number, 20000, len(streams)):
            stream.sample(ip=0x1000 + n * n % 4093, pid=7, time=10 + n, period=1)
for add in c.osrelease, c.version, c.arch:
    add("x86_64")
c.cmdline("perf", "record")
c.nrcpus(1, 1)
c.sample_time(10, 20009)
PY
}

# follows FORM [compressed]
follows() {
	make_finished "$@"
	recording <<'PY'
import random
random.seed(1)
is_directory = Path("finished").is_dir()
tail = open(mnt / "records/sample.txt", "rb", buffering=0)
seen = tail.read()
snapshot = open(mnt / "summary", "rb", buffering=0)
first = fresh("summary")
while recorder.step(random.choice([1, 7, 900, 9000, 30000])):
    size = os.fstat(tail.fileno()).st_size
    seen += tail.read()
    assert len(seen) == size and seen.endswith(b"\n")
    assert b" area=data " not in (mnt / "problems").read_bytes() and b"losses" not in (mnt / "problems").read_bytes()
    if random.random() < 0.2:
        assert (mnt / "records/sample.txt").read_bytes() == seen
        assert sorted(seen.splitlines()) == sorted(fresh("records/sample.txt").splitlines())
        for file in "summary", "timeline/records.txt", "profile/script.txt":
            assert (mnt / file).read_bytes() == fresh(file), file
for _ in recorder.finishing():
    seen += tail.read()
seen += tail.read()
assert (sorted(times(seen)) if is_directory else times(seen)) == list(range(10, 20010))
assert snapshot.read() == first
for file in "features/hostname", "records/sample.txt", "summary", "header":
    assert (mnt / file).read_bytes() == fresh(file, "finished"), file
assert (mnt / "problems").read_bytes() == b""
PY
}

@test "a growing file" { follows file; }
@test "a growing file that is compressed" { follows file compressed; }
@test "a growing file in pipe form" { follows pipe; }
@test "a growing directory" { follows directory; }
@test "a growing directory that is compressed" { follows directory compressed; }

@test "an update reads what was added, and no more" {
	make_finished file
	recording <<'PY'
tail = open(mnt / "records/sample.txt", "rb", buffering=0)
recorder.step(750000)
tail.read()
before = bytes_read()
recorder.step(400)
os.fstat(tail.fileno())
assert len(times(tail.read())) == 10 and b"samples: " in (mnt / "summary").read_bytes()
assert bytes_read() - before < 500000, bytes_read() - before
PY
}

@test "a recorder that is killed leaves its half record as a problem" {
	make_finished file
	recording <<'PY'
assert b"area=data" not in (mnt / "problems").read_bytes()
recorder.die()
assert b"area=data" in (mnt / "problems").read_bytes() == fresh("problems")
PY
}

@test "saves are refused until the recorder has finished" {
	make_finished file
	recording <<'PY'
for command in f"echo '/bin/app -> /bin/other' >>{mnt}/filenames", f"sed -i s/app/other/ {mnt}/filenames":
    assert subprocess.run(command, shell=True).returncode
    assert "still being recorded; save once the recorder has finished" in (mnt / "last-save").read_text()
recorder.finish()
for old, new in ("app", "other"), ("other", "third"):
    subprocess.run(["sed", "-i", f"s/{old}/{new}/", mnt / "filenames"], check=True)
assert (mnt / "filenames").read_bytes() == fresh("filenames") == b"/bin/third\n"
PY
	cmp perf.data.orig finished
}

@test "a new recording under the name takes over the tree, and an open file ends with its own" {
	make_finished file
	recording <<'PY'
tail = open(mnt / "records/sample.txt", "rb", buffering=0)
recorder.finish()
os.rename("perf.data", "perf.data.old")
Path("perf.data").touch()
assert b"samples: 20000\n" in (mnt / "summary").read_bytes()
demo = Path(os.environ["DEMO"]).read_bytes()
for data in demo, Path("finished").read_bytes(), demo:
    Path("perf.data").write_bytes(data)
    assert (mnt / "records/sample.txt").read_bytes() == fresh("records/sample.txt")
assert times(tail.read()) == list(range(10, 20010))
PY
}

@test "other users are not shown a new recording that they may not read" {
	((EUID == 0)) || skip "only root can let other users in"
	PUBLIC=$(mktemp -d)
	chmod 755 "$PUBLIC"
	install -m 644 "$DEMO" "$PUBLIC/perf.data"
	mount_perffs "$PUBLIC/perf.data" follow allow_other
	make_finished file
	install -m 644 finished "$PUBLIC/next"
	mv "$PUBLIC"/{next,perf.data}
	assert_line "$MNT/summary" 'samples: 20000'
	install -m 600 "$DEMO" "$PUBLIC/next"
	mv "$PUBLIC"/{next,perf.data}
	run ! cat "$MNT/summary"
	rm -r "$PUBLIC"
	[[ $output == *'Stale file handle'* ]]
}

has_samples() {
	grep -qx "samples: $1" "$MNT/summary"
}

@test "a pipe is mounted before it ends, and text in it hides nothing" {
	make_finished pipe
	mkfifo perf.data
	exec {pipe}<>perf.data
	cut=$(($(stat -c %s finished) - 19900 * 40))
	head -c "$cut" finished >&"$pipe"
	mount_perffs perf.data follow {pipe}>&-
	wait_until has_samples 100
	echo hi >&"$pipe"
	tail -c "+$((cut + 1))" finished | head -c -7 >&"$pipe"
	wait_until has_samples 19999
	assert_equal "$(field kind "$MNT/problems")" malformed
	exec {pipe}>&-
	wait_until grep -q 'the last 33 bytes' "$MNT/problems"
	assert_match "$MNT/last-save" '^read-only: .*stream'
}

@test "a mount ends while its pipe is still open, and a pipe that is no capture is refused" {
	make_finished pipe
	mkfifo perf.data
	exec {pipe}<>perf.data
	head -c 9000 finished >&"$pipe"
	mount_perffs - follow <perf.data {pipe}>&-
	wait_until test -e "$MNT/records/sample.txt"
	unmount_perffs
	exec {pipe}>&-
	assert_refusal 1 'text' "$PERFFS" -o follow - mnt < <(yes)
	assert_refusal 2 'follow: only a mount' "$PERFFS" cat -o follow finished summary
}

@test "tail -f runs along with perf, and sees every sample once" {
	need_perf_record
	compile_program spin
	perf record -q -N --no-bpf-event -e cpu-clock:u -m 1 -o perf.data -- sh -c 'while [ ! -e stop ]; do ./spin; done' 3>&- &
	recorder=$!
	wait_until "$PERFFS" ls perf.data records >/dev/null 2>&1
	mount_perffs perf.data follow
	wait_until test -e "$MNT/records/sample.txt"
	tail -n +1 -s 0.02 -f "$MNT/records/sample.txt" >seen 3>&- &
	reader=$!
	has_grown() { (($(wc -l <seen) > $1)); }
	wait_until has_grown 0
	wait_until has_grown "$(wc -l <seen)"
	touch stop
	wait "$recorder"
	"$PERFFS" cat perf.data records/sample.txt >all
	wait_until has_grown "$(($(wc -l <all) - 1))"
	kill "$reader"
	assert_same <(field time all) <(field time seen)
	[[ -e $MNT/features/hostname ]]
}
