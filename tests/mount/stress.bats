#!/usr/bin/env bats
# A mount under load. Run these under ThreadSanitizer too: build with -Db_sanitize=thread, and set PERFFS.
# shellcheck disable=SC2016 # The quoted script expands its own variables.

load ../helpers
load ../saving/saving
load follow

setup() {
	common_setup
	export TSAN_OPTIONS="log_path=$SANITIZER_LOGS/report:exitcode=99"
}

daemon_field() {
	awk -v key="$1:" '$1 == key { print $2 }' "/proc/$DAEMON/status"
}

descriptors() {
	find "/proc/$DAEMON/fd" -mindepth 1 | wc -l
}

has_descriptors() {
	(($(descriptors) == $1))
}

@test "sixteen readers, saves and interrupts at once" {
	make_capture file 20000
	mount_perffs disk/perf.data
	/usr/bin/python3 "$TESTS/mount/stress.py" "$MNT" "${STRESS_SECONDS:-3}"
	cmp disk/perf.data.orig original
	assert_no_problems
}

@test "a thousand saves cost no memory and no descriptors" {
	# Otherwise each new thread's heap keeps freed memory of its own, which looks like growth for a while.
	MALLOC_ARENA_MAX=1 mount_new_capture
	DAEMON=$(daemon_pids "$MNT")
	save() {
		COUNT=$1 python <<'PY'
for n in range(int(os.environ["COUNT"]) // 2):
    with open("buildids", "a") as f:
        f.write(f"{n:08x} /app/server\n")
    with open("new", "w") as f:
        f.write(f"/app/server\n/lib/libc{n}.so\n/app/plugin.so\n")
    os.rename("new", "filenames")
    for name in "last-save", "summary", "records/mmap2.txt":
        open(name).read()
PY
	}
	before=$(descriptors)
	save 200
	early=$(daemon_field RssAnon)
	save 800
	assert_line "$MNT/buildids" '0000018f /app/server'
	wait_until has_descriptors "$before"
	# A sanitizer holds freed memory back, and reports leaks itself.
	! grep -qE 'lib[at]san' "/proc/$DAEMON/maps" || return 0
	# The heap steps up when two buffers first happen to be in use at once. A leak grows in every round.
	for _ in {1..10}; do
		last=$(daemon_field RssAnon)
		save 200
		echo "kB: $early, later $last, then $(daemon_field RssAnon)"
		(($(daemon_field RssAnon) > last)) || break
	done
	(($(daemon_field RssAnon) <= last && last < early + 4096))
}

@test "an idle mount never wakes" {
	mount_new_capture
	DAEMON=$(daemon_pids "$MNT")
	! grep -q libtsan "/proc/$DAEMON/maps" || skip "ThreadSanitizer has a thread that polls"
	grep -rc . "$MNT" >/dev/null
	sed -i s,/app/,/one/, "$MNT/filenames"
	sleeps() {
		local before
		before=$(cat "/proc/$DAEMON"/task/*/status | grep ctxt_switches)
		sleep 1
		[[ $(cat "/proc/$DAEMON"/task/*/status | grep ctxt_switches) == "$before" ]]
	}
	wait_until sleeps
}

@test "a busy mount refuses to unmount; a lazy unmount lets reader and writer finish" {
	mount_new_capture
	cp "$MNT/records/sample.txt" expected
	exec {reader}<"$MNT/records/sample.txt" {writer}>>"$MNT/filenames"
	run ! fusermount3 -u "$MNT"
	fusermount3 -u -z "$MNT"
	cmp - expected <&"$reader"
	echo '/app/server -> /one/server' >&"$writer"
	exec {reader}<&- {writer}>&-
	wait_until daemon_is_gone "$MNT"
	on_disk filenames | grep -x /one/server
}

@test "SIGTERM ends a mount under load, and an unfinished text is not saved" {
	make_capture file 20000
	mount_perffs disk/perf.data
	mkfifo hold
	sh -c 'exec >"$0/buildids" 4>"$0/scratch" 5<"$0/records"; echo "$1 /app/server"; exec cat hold' "$MNT" "$NEW_ID" 3>&- &
	exec {hold}>hold
	readers=()
	for _ in {1..8}; do
		while cat "$MNT"/{jsonl,timeline}/* >/dev/null 2>&1; do touch reading; done 3>&- &
		readers+=($!)
	done
	wait_until test -e reading
	kill -TERM "$(daemon_pids "$MNT")"
	wait_until daemon_is_gone "$MNT"
	wait "${readers[@]}"
	exec {hold}>&-
	is_unmounted "$MNT"
	assert_untouched
}

@test "readers of all kinds while a recording grows, ends and is replaced" {
	make_spinning <<<'for _ in range(100): run(2); c.comm(PID, PID, "app", time=now)'
	new_mountpoint
	PYTHONPATH=$TESTS/mount /usr/bin/python3 -BS - "$PERFFS" "$MNT" 3>&- <<'PY'
import os, subprocess, sys, time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from recorder import Recorder
mnt, running = Path(sys.argv[2]), True

def start(path):
    recorder = Recorder("finished", path)
    recorder.step(9001)
    return recorder

def reread(name):
    while running:
        assert (mnt / name).read_bytes().endswith(b"\n"), name

def follow(tail):
    seen = b""
    while running:
        os.fstat(tail.fileno())
        seen += tail.read()
    assert (seen + tail.read()).count(b"\n") == 20000

recorder = start("perf.data")
subprocess.run([sys.argv[1], "-o", "follow", "perf.data", mnt], check=True)
names = ["summary", "events/cycles/top", "timeline/records.txt", "jsonl/sample.jsonl", "records/sample.txt"]
names += ["events/cycles/by/line", "where/comm=app/profile/top", "where/time=..9s/profile/folded"]
with ThreadPoolExecutor(16) as pool:
    try:
        readers = [pool.submit(reread, name) for name in names]
        readers += [pool.submit(follow, open(mnt / "records/sample.txt", "rb", buffering=0)) for _ in range(2)]
        for again in True, False:
            while recorder.step(40009):
                time.sleep(0.01)
            recorder.finish()
            if again:
                recorder = start("next")
                os.rename("next", "perf.data")
    finally:
        running = False
    for reader in readers:
        reader.result()
PY
	assert_line "$MNT/summary" 'samples: 20000'
}

@test "a mount answers any number of filters in bounded memory, and what is open stays good" {
	MALLOC_ARENA_MAX=1 mount_new_capture
	DAEMON=$(daemon_pids "$MNT") python <<'PY'
def peak():
    return int(open(f"/proc/{os.environ['DAEMON']}/status").read().split("VmHWM:")[1].split()[0]) << 10
sanitized = "san.so" in open(f"/proc/{os.environ['DAEMON']}/maps").read()
held = open("where/pid=7/summary")
folder = os.open("where/tid=7", os.O_RDONLY)
draft = os.open("filenames", os.O_WRONLY | os.O_TRUNC)
os.write(draft, b"/app/server -> /one/server\n")
before = os.stat("summary")
# Long names fill a capture's budget every 25,000 filters. The open files keep the first capture.
for n in range(30000 if sanitized else 100000):
    assert os.access(f"where/comm!={n:0240}", os.F_OK)
    if n % 5000 == 0:
        assert "samples: 20\n" in open(f"where/comm!={n:0240}/summary").read()
# Two trees at most are alive. When the kernel forgets its inodes varies, and so does the peak, by about 10 MB.
assert sanitized or peak() < 128 << 20, peak()
assert "samples: 20\n" in held.read() and os.stat("summary", dir_fd=folder).st_size
assert "samples: 20\n" in open(f"where/comm!={0:0240}/summary").read()
assert os.stat("summary").st_mtime_ns == before.st_mtime_ns
os.close(draft)
PY
	assert_names /one/server /lib/libc.so /app/plugin.so
}
