# Shared by the tests of saves: `load saving`, after `load helpers`.
# shellcheck disable=SC2034 # The tests use these variables.

SERVER_ID=1111111111111111111111111111111111111111
LIBRARY_ID=2222222222222222222222222222222222222222
NEW_ID=0123456789abcdef0123456789abcdef01234567

# make_capture [FORM [SAMPLES]]: disk/perf.data, alone in its folder, and a copy as `original`.
# Its samples start at $FIRST_TIME, if that is set.
make_capture() {
	mkdir -p disk
	FORM=${1:-file} SAMPLES=${2:-20} build_capture disk/perf.data <<'PY'
import os
c.form = os.environ["FORM"]
c.event("cycles", sample_type="ip tid time period")
c.comm(7, 7, "server", time=1)
c.mmap2(7, 7, 0x1000, 0x1000, 0, "/app/server", time=2)
c.mmap2(7, 7, 0x4000, 0x1000, 0, "/lib/libc.so", time=3)
stream = c.part() if c.form == "directory" else c
stream.mmap2(7, 7, 0x8000, 0x1000, 0, "/app/plugin.so", time=4)
for n in range(int(os.environ["SAMPLES"])):
    stream.sample(ip=0x1000 + n % 0x1000, pid=7, time=int(os.environ.get("FIRST_TIME", 10)) + n, period=10)
c.build_id("11" * 20, "/app/server")
c.build_id("22" * 20, "/lib/libc.so")
PY
	cp -R disk/perf.data original
}

# mount_new_capture [OPTION...]
mount_new_capture() {
	make_capture file
	mount_perffs disk/perf.data "$@"
}

# on_disk FILE: as a fresh reader of the capture sees it.
on_disk() {
	"$PERFFS" cat disk/perf.data "$1"
}

# assert_folder NAME...: disk/ holds these and nothing else.
assert_folder() {
	assert_equal "$(find disk -mindepth 1 -maxdepth 1 -printf '%f\n' | sort | xargs)" "$*"
}

assert_untouched() {
	diff -r disk/perf.data original
	assert_folder perf.data
}

# assert_names NAME...: `filenames` is this list, on disk and in the mount.
assert_names() {
	assert_equal "$(on_disk filenames | xargs)" "$*"
	assert_equal "$(xargs <"$MNT/filenames")" "$*"
}

# refused REGEX COMMAND...: the command fails, and last-save has this reason.
refused() {
	local reason=$1
	shift
	if "$@"; then
		fail "it succeeded: $*"
	fi
	assert_match "$MNT/last-save" "^refused: .*$reason"
}

# with_fault FAULT AT COMMAND...: see programs/faults.c. The mark is ./fault, and the log ./syslog.
with_fault() {
	local shim=$BATS_FILE_TMPDIR/faults
	[[ -e $shim ]] || (cd "$BATS_FILE_TMPDIR" && compile_program faults -shared -fPIC -ldl)
	rm -f fault
	FAULT=$1 FAULT_AT=$2 FAULT_MARK=$BATS_TEST_TMPDIR/fault FAULT_SYSLOG=$BATS_TEST_TMPDIR/syslog \
		ASAN_OPTIONS=$ASAN_OPTIONS:verify_asan_link_order=0 LD_PRELOAD=$shim "${@:3}"
}

# mount_with_fault FAULT AT [OPTION...]
mount_with_fault() {
	new_mountpoint
	with_fault "$1" "$2" "$PERFFS" "${@:3}" disk/perf.data "$MNT" 3>&-
}

need() {
	command -v "$1" >/dev/null || skip "$1 is not installed"
}

need_mount_namespace() {
	need_fuse
	((EUID == 0)) || skip "only root can make a mount namespace and change user"
}

# python <<'PY': a script with os imported, and the mount as its working directory.
python() {
	(cd "$MNT" && /usr/bin/python3 -S -c "import errno, os, signal, subprocess, threading, time
$(cat)")
}
