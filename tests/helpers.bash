# Shared by every bats file: `load helpers`.
#
# Each test starts in its own empty folder. The shared teardown unmounts, and fails the test if a
# sanitizer reported anything. A file with a setup or teardown of its own calls common_setup or
# common_teardown from it.

bats_require_minimum_version 1.5.0

TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
PERFFS=$(realpath -m "${PERFFS:-$TESTS/../build/perffs}")
DEMO=$TESTS/fixtures/demo.data
export TESTS PERFFS DEMO
export LC_ALL=C.UTF-8

common_setup() {
	cd "$BATS_TEST_TMPDIR" || return
	MOUNTS=()
	# A daemon has no standard error, so reports go to files, which any user's daemon can create.
	SANITIZER_LOGS=$(mktemp -d)
	chmod 1777 "$SANITIZER_LOGS"
	export ASAN_OPTIONS="log_path=$SANITIZER_LOGS/report:exitcode=99:print_legend=0:handle_abort=1:handle_sigill=1"
	# Beside ASan, GCC's UBSan ignores log_path; its abort makes ASan write the stack there.
	export UBSAN_OPTIONS="log_path=$SANITIZER_LOGS/report:halt_on_error=1:abort_on_error=1:print_stacktrace=1"
}

common_teardown() {
	local mountpoint status=0
	cd /
	for mountpoint in "${MOUNTS[@]}"; do
		unmount_perffs "$mountpoint" || status=1
	done
	if [[ -n $(ls "$SANITIZER_LOGS") ]]; then
		cat "$SANITIZER_LOGS"/*
		status=1
	fi
	rm -rf "$SANITIZER_LOGS"
	return "$status"
}

setup() {
	common_setup
}

teardown() {
	common_teardown
}

# fail MESSAGE...
fail() {
	printf '%s\n' "$@" >&2
	return 1
}

# wait_until COMMAND...: polls for up to 20 seconds.
wait_until() {
	local deadline=$((SECONDS + 20))
	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for: $*" || return
		sleep 0.01
	done
}

is_sanitized() {
	readelf -d "$PERFFS" | grep -q 'lib[at]san'
}

# on_one_cpu COMMAND...
on_one_cpu() {
	taskset -c "$(grep -oP '^Cpus_allowed_list:\s*\K\d+' /proc/self/status)" "$@"
}

# capped ARG...: perffs with 20 s of CPU time and, unless a sanitizer needs more, 400 MB of data, or $MEMORY_CAP bytes.
capped() {
	local memory=${MEMORY_CAP:-400000000}
	! is_sanitized || memory=unlimited
	on_one_cpu prlimit --cpu=20 --data="$memory" "$PERFFS" "$@"
}

# Fixtures

# build_capture OUT [ARG...] <<'PY': runs a script that fills the Capture `c`; see builder/__init__.py.
# $BYTE_ORDER, "little" or "big", is the capture's byte order.
build_capture() {
	PYTHONPATH=$TESTS PYTHONDONTWRITEBYTECODE=1 /usr/bin/python3 -S -m builder "$@"
}

# in_both_orders FUNCTION [ARG...]: runs it once for each $BYTE_ORDER, each time in a new folder.
in_both_orders() {
	local -x BYTE_ORDER
	local start=$PWD
	for BYTE_ORDER in little big; do
		echo "byte order: $BYTE_ORDER"
		cd "$(mktemp -d "$start/$BYTE_ORDER.XXX")" || return
		"$@"
	done
	cd "$start" || return
}

# compile_program NAME [FLAG...]: builds programs/NAME.c or NAME.cc as ./NAME.
compile_program() {
	local name=$1 compiler=cc source=$TESTS/programs/$1.c
	shift
	if [[ ! -e $source ]]; then
		compiler=c++
		source=${source}c
	fi
	"$compiler" -O1 -g -fno-omit-frame-pointer -Wl,--build-id -o "$name" "$source" "$@"
}

need_perf_record() {
	command -v perf >/dev/null || skip "perf is not installed"
	perf record -q -N -B --no-bpf-event -e cpu-clock:u -g -o - true >/dev/null 2>&1 ||
		skip "perf cannot record call chains here (kernel.perf_event_paranoid, or a container's seccomp filter)"
}

# record_program OUT NAME [PERF_OPTION...]: samples programs/NAME with cpu-clock:u, unless -e is given.
# Builds ./NAME if it is missing, and leaves perf's build-ID cache alone.
record_program() {
	local out=$1 name=$2 event=(-e cpu-clock:u)
	shift 2
	need_perf_record
	[[ -e $name ]] || compile_program "$name"
	[[ " $* " != *" -e "* ]] || event=()
	perf record -q -N --no-bpf-event "${event[@]}" -o "$out" "$@" -- "./$name"
}

# Mounts

need_fuse() {
	command -v fusermount3 >/dev/null || skip "fusermount3 is not installed"
	(: <>/dev/fuse) 2>/dev/null || skip "/dev/fuse is missing or closed to this user"
	if ((EUID == 0)); then
		unshare --mount true 2>/dev/null || skip "mounting is not permitted here (no CAP_SYS_ADMIN)"
	fi
}

# A traced fusermount3 does not get the privilege of its set-user-ID bit.
need_traced_mount() {
	strace -o /dev/null true 2>/dev/null || skip "strace cannot trace here"
	((EUID == 0)) || skip "only root can mount under strace"
}

is_mounted() {
	grep -qF " $1 fuse" /proc/mounts
}

is_unmounted() {
	! is_mounted "$1"
}

# daemon_pids MOUNTPOINT: the perffs processes that were started for it.
daemon_pids() {
	local pid
	for pid in $(pgrep -x perffs); do
		if grep -qzxF -- "$1" "/proc/$pid/cmdline" 2>/dev/null; then
			echo "$pid"
		fi
	done
}

daemon_is_gone() {
	[[ -z $(daemon_pids "$1") ]]
}

# new_mountpoint: sets $MNT to a path that does not exist yet, and that the teardown unmounts.
new_mountpoint() {
	need_fuse
	MNT=$(realpath "$BATS_TEST_TMPDIR")/mnt${#MOUNTS[@]}
	MOUNTS+=("$MNT")
}

# mount_perffs CAPTURE [OPTION...]: mounts at a new $MNT. An option is `-o sizes=lazy` or just `sizes=lazy`.
mount_perffs() {
	local capture=$1 option options=()
	shift
	for option in "$@"; do
		[[ $option == -o ]] || options+=(-o "$option")
	done
	new_mountpoint
	# bats waits for whoever holds its descriptor 3.
	"$PERFFS" "${options[@]}" "$capture" "$MNT" 3>&-
}

# unmount_perffs [MOUNTPOINT]: returns once the daemon has ended, and so has reported its leaks.
unmount_perffs() {
	local mountpoint=${1:-$MNT}
	if is_mounted "$mountpoint"; then
		fusermount3 -u -z "$mountpoint"
	fi
	wait_until daemon_is_gone "$mountpoint"
}

# run_documented PAGE WORDS: runs the first block of commands after these words in docs/PAGE.
run_documented() {
	local commands
	commands=$(awk -v words="$2" 'index($0, words) { near = 1 } inside && /^```/ { exit } inside; near && /^```sh/ { inside = 1 }' \
		"$TESTS/../docs/$1")
	[[ -n $commands ]] || return
	PATH=${PERFFS%/*}:$PATH bash -e -o pipefail -c "$commands" 3>&-
}

# Assertions
#
# The shell drops the status of $(...) and <(...), so a command that fails there looks like one that
# prints nothing. Only assert_prints, assert_text and assert_no_match can show that nothing is there.

# assert_equal ACTUAL EXPECTED
assert_equal() {
	[[ -n $2 ]] || fail "an empty value is expected, as a failed command gives too: use assert_prints" || return
	[[ $1 == "$2" ]] || fail "expected: $2" "  actual: $1"
}

# assert_prints COMMAND... <<'END': it succeeds, as does each step of a pipeline in it, and prints exactly this text.
assert_prints() {
	local -
	set -o pipefail
	{ "$@" </dev/null 8<&- | diff -u --label expected --label "$*" /dev/fd/8 -; } 8<&0
}

# assert_text FILE <<'END': the file can be read, and is exactly this text.
assert_text() {
	if [[ -p $1 ]]; then
		assert_same - "$1"
	else
		assert_prints cat -- "$1"
	fi
}

# assert_same EXPECTED ACTUAL: two files or <(...) have the same bytes, and are not empty.
assert_same() {
	local copies
	copies=$(mktemp -d -p "$BATS_RUN_TMPDIR") || return
	cat -- "$1" >"$copies/expected" && cat -- "$2" >"$copies/actual" || return
	[[ -s $copies/expected ]] || fail "nothing to compare with: $1 is empty" || return
	cmp -s "$copies"/{expected,actual} || fail "$(diff -u "$copies"/{expected,actual} | head -n 30)" || return
	rm -r "$copies"
}

# assert_line FILE LINE...: the file has each of these whole lines.
assert_line() {
	local file=$1 line
	shift
	for line in "$@"; do
		grep -qxF -- "$line" "$file" || fail "no line '$line' in $file:" "$(head -n 60 "$file")" || return
	done
}

# assert_match FILE REGEX: some line matches the extended regular expression.
assert_match() {
	grep -qE -- "$2" "$1" || fail "nothing matches '$2' in $1:" "$(head -n 60 "$1")"
}

# assert_no_match FILE REGEX: the file can be read, and no line matches.
assert_no_match() {
	local status=0
	grep -aE -m 10 -- "$2" "$1" || status=$?
	((status == 1)) || fail "$1 matches '$2', or cannot be read"
}

assert_no_problems() {
	assert_text "$MNT/problems" </dev/null
}

# assert_refusal STATUS REGEX COMMAND...: it exits so, with no output and one matching line on standard error.
assert_refusal() {
	local expected=$1 pattern=$2 actual=0
	shift 2
	"$@" >refusal.out 2>refusal.err 3>&- || actual=$?
	assert_match refusal.err "$pattern"
	assert_equal "$actual" "$expected"
	assert_equal "$(wc -l <refusal.err)" 1
	assert_text refusal.out </dev/null
}

# field KEY FILE: the unquoted value of KEY in each line, joined by spaces.
field() {
	grep -oP "(?:^| )\\Q$1\\E=\\K[^ ]*" "$2" | paste -s -d ' '
}

# assert_records TYPE <<'END': records/TYPE.txt is this text, apart from each line's offset.
assert_records() {
	assert_prints sed -E 's/^offset=0x[0-9a-f]+ ?//' "$MNT/records/$1.txt"
}
