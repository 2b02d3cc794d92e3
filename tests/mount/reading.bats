#!/usr/bin/env bats
# Every view behaves as a regular file, also one of many chunks.

load ../helpers

# Samples of uneven length, among other records. expected.txt is their text, made without perffs.
setup_file() {
	export BIG=$BATS_FILE_TMPDIR/big.data EXPECTED=$BATS_FILE_TMPDIR/expected.txt
	build_capture "$BIG" "$EXPECTED" <<'PY'
import random
random.seed(1)
c.event("cycles", sample_type="ip tid time cpu period callchain")
frames = [random.getrandbits(random.randint(1, 64)) for _ in range(1000)]
lines = []
for n in range(40000):
    if n % 997 == 0:
        c.comm(n, n, f"task {n}", time=n)
    start = random.randrange(900)
    chain = frames[start:start + random.randint(1, 40)]
    pid = random.randrange(50)
    record = c.sample(ip=chain[0], pid=pid, tid=n, time=n ** 3, cpu=n % 12, period=n, callchain=chain)
    lines.append((record, f"time={n ** 3} cpu={n % 12} pid={pid} tid={n} mode=user ip={chain[0]:#x} period={n} "
                          f"event=cycles callchain={','.join(map(hex, chain))}"))
c.write(OUT)
with open(ARGS[0], "w") as expected:
    expected.writelines(f"offset={record.offset:#x} {text}\n" for record, text in lines)
PY
}

# same_on_copy COMMAND...: the command prints the same in a fresh mount of $BIG as in ./copy.
same_on_copy() {
	mount_perffs "$BIG"
	(cd "$MNT" && "$@") >mounted.out
	(cd copy && "$@") >copied.out
	[[ -s copied.out ]]
	cmp mounted.out copied.out
	unmount_perffs
}

# mount_slowly [OPTION...]: mounts $BIG with each read of it held up, and logged to reads.log.
mount_slowly() {
	new_mountpoint
	need_traced_mount
	# LeakSanitizer cannot work under strace.
	ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 strace -f -b execve -qq -o reads.log -P "$BIG" -e trace=pread64 -e signal=none \
		-e inject=pread64:delay_enter=50ms "$PERFFS" -f "$@" "$BIG" "$MNT" 3>&- &
	wait_until test -e "$MNT/header"
}

# How much of the capture the daemon of mount_slowly has read.
bytes_read() {
	grep -oP '= \K[0-9]+(?= \(DELAYED)' reads.log | awk '{ total += $1 } END { print total + 0 }'
}

has_read_more_than() {
	(($(bytes_read) > $1))
}

# interrupt COMMAND...: starts it, and sends SIGINT once the daemon works on it. It must end before that work does.
interrupt() {
	local before result=0
	before=$(bytes_read)
	env --default-signal=INT "$@" >/dev/null 3>&- &
	wait_until has_read_more_than "$before"
	kill -INT $!
	wait $! || result=$?
	assert_equal "$result" 130
	(($(bytes_read) - before < $(stat -c %s "$BIG")))
}

@test "a view of many megabytes has the exact size and text" {
	mount_perffs "$BIG"
	assert_equal "$(stat -c %s "$MNT/records/sample.txt")" "$(stat -c %s "$EXPECTED")"
	cmp "$MNT/records/sample.txt" "$EXPECTED"
	"$PERFFS" cat "$BIG" records/sample.txt | cmp - "$EXPECTED"
}

@test "reads at random offsets are right, from several threads, with no stat before them" {
	mount_perffs "$BIG"
	/usr/bin/python3 - "$MNT/records/sample.txt" "$EXPECTED" <<'PY'
import os, random, sys
from concurrent.futures import ThreadPoolExecutor
random.seed(2)
expected = open(sys.argv[2], "rb").read()
view = os.open(sys.argv[1], os.O_RDONLY)
reads = [(random.randrange(len(expected)), random.choice([1, 100, 4096, 70000, 1500000])) for _ in range(200)]
reads += [(len(expected) + past, 10) for past in (-1, 0, 1, 1 << 40)]
with ThreadPoolExecutor(4) as pool:
    for (offset, size), data in zip(reads, pool.map(lambda read: os.pread(view, read[1], read[0]), reads)):
        assert data == expected[offset:offset + size], f"{size} bytes at {offset}"
PY
}

@test "several readers of a fresh mount each get the whole text" {
	"$PERFFS" cat "$BIG" jsonl/sample.jsonl >expected.jsonl
	mount_perffs "$BIG"
	readers=()
	for _ in 1 2 3 4 5 6; do
		cmp "$MNT/records/sample.txt" "$EXPECTED" 3>&- &
		readers+=($!)
		cmp "$MNT/jsonl/sample.jsonl" expected.jsonl 3>&- &
		readers+=($!)
	done
	for reader in "${readers[@]}"; do
		wait "$reader"
	done
}

@test "tail, tac, wc, less, grep and jq give the same as on a copy" {
	mkdir -p copy/records copy/jsonl
	cp "$EXPECTED" copy/records/sample.txt
	"$PERFFS" cat "$BIG" jsonl/sample.jsonl >copy/jsonl/sample.jsonl
	same_on_copy tail -n 3 records/sample.txt
	same_on_copy tail -c 100000 records/sample.txt
	same_on_copy tac records/sample.txt
	same_on_copy wc -c records/sample.txt
	same_on_copy less records/sample.txt
	same_on_copy grep -r ' pid=42 tid=[0-9]* mode=user ip=' records
	same_on_copy jq -c 'select(.pid == 42) | [.tid, .callchain[-1]]' jsonl/sample.jsonl
}

@test "less on a terminal jumps to the last line" {
	mount_perffs "$BIG"
	screen_shows_the_end() {
		tmux -S tmux.socket capture-pane -p | grep -q 'tid=39999 '
	}
	tmux -S tmux.socket -f /dev/null new-session -d -x 150 -y 20 "timeout 30 less -S +G '$MNT/records/sample.txt'" 3>&-
	wait_until screen_shows_the_end
	tmux -S tmux.socket kill-server
}

@test "cp, tar and rsync copy the whole tree from a fresh mount" {
	mount_perffs "$DEMO"
	cp -r "$MNT" by-cp
	mount_perffs "$DEMO"
	mkdir by-tar
	tar -C "$MNT" -cf tree.tar . 2>errors.txt
	tar -C by-tar -xf tree.tar
	mount_perffs "$DEMO"
	rsync -a "$MNT/" by-rsync/ 2>>errors.txt
	chmod -R u+w by-*
	assert_text errors.txt </dev/null
	assert_equal "$(wc -l <by-cp/records/sample.txt)" 197
	diff -r by-cp by-tar
	diff -r by-cp by-rsync
	diff -r by-cp "$MNT"
	assert_same <(cd by-cp && grep -r spin . | sort) <(cd "$MNT" && grep -r spin . | sort)
}

@test "sendfile and a private mapping give the text" {
	mount_perffs "$BIG"
	/usr/bin/python3 -c 'import shutil, sys; shutil.copyfile(*sys.argv[1:])' "$MNT/records/sample.txt" sent.txt
	cmp sent.txt "$EXPECTED"
	/usr/bin/python3 - "$MNT/records/sample.txt" <<'PY' | cmp - "$EXPECTED"
import mmap, sys
with open(sys.argv[1]) as view:
    sys.stdout.buffer.write(mmap.mmap(view.fileno(), 0, mmap.MAP_PRIVATE, mmap.PROT_READ))
PY
}

@test "perf reads the export where it lies, which takes a shared mapping" {
	"$PERFFS" cat "$DEMO" export/perf.data >exported
	for sizes in exact lazy; do
		mount_perffs "$DEMO" sizes=$sizes
		/usr/bin/python3 -S - "$MNT/export/perf.data" <<'PY' | cmp - exported
import mmap, sys
with open(sys.argv[1]) as export:
    sys.stdout.buffer.write(mmap.mmap(export.fileno(), 0, mmap.MAP_SHARED, mmap.PROT_READ))
PY
		mount_perffs "$DEMO" sizes=$sizes
		head -c 100000000 "$MNT/export/perf.data" | cmp - exported
	done
	command -v perf >/dev/null || skip "perf is not installed"
	assert_same <(perf script -i exported -F tid,time,ip) <(perf script -i "$MNT/export/perf.data" -F tid,time,ip)
}

@test "with sizes=lazy a big view has size 0 and its whole text" {
	mount_perffs "$BIG" sizes=lazy
	assert_equal "$(stat -c %s "$MNT/records/sample.txt")" 0
	assert_equal "$(stat -c %s "$MNT/header")" "$("$PERFFS" cat "$BIG" header | wc -c)"
	cmp <(cat "$MNT/records/sample.txt") "$EXPECTED"
}

@test "mounting and reading header leave most of the capture unread" {
	mount_slowly
	assert_line "$MNT/header" 'form: file'
	assert_line "$MNT/attrs/0" 'name: cycles'
	(($(bytes_read) < $(stat -c %s "$BIG") / 10))
}

@test "Ctrl-C interrupts a long stat, and the next reader gets the whole file" {
	mount_slowly
	interrupt stat "$MNT/summary"
	assert_match "$MNT/summary" '\b40000\b'
}

@test "Ctrl-C interrupts a long read" {
	mount_slowly -o sizes=lazy
	interrupt cat "$MNT/summary"
}

@test "a capture that shrinks under the mount gives an error, not a short file" {
	cp "$BIG" perf.data
	mount_perffs perf.data
	stat "$MNT/records/sample.txt"
	truncate -s 2000000 perf.data
	run ! cp "$MNT/records/sample.txt" out.txt
	assert_line "$MNT/attrs/0" 'name: cycles'
}

@test "SIGTERM ends a mount that is in the middle of a long stat" {
	mount_slowly
	before=$(bytes_read)
	stat "$MNT/summary" 3>&- &
	wait_until has_read_more_than "$before"
	kill -TERM "$(daemon_pids "$MNT")"
	wait_until daemon_is_gone "$MNT"
	is_unmounted "$MNT"
	(($(bytes_read) - before < $(stat -c %s "$BIG")))
}

@test "a long stat holds up no other file" {
	mount_slowly
	before=$(bytes_read)
	stat "$MNT/summary" 3>&- &
	wait_until has_read_more_than "$before"
	assert_line "$MNT/attrs/0" 'name: cycles'
	assert_equal "$(head -n 1 "$MNT/records/sample.txt")" "$(head -n 1 "$EXPECTED")"
	(($(bytes_read) - before < $(stat -c %s "$BIG")))
	kill $!
}
