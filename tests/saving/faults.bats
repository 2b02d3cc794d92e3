#!/usr/bin/env bats
# Whatever goes wrong, the capture is the old one or the new one, whole, and nothing else is left.
# shellcheck disable=SC2016 # The quoted scripts expand their own variables.

load ../helpers
load saving

RENAME='/app/plugin.so -> /somewhere/else/plugin.so'

save() {
	tee -a "$MNT/filenames" <<<"$RENAME" >/dev/null
}

write_with_fault() {
	with_fault "$1" "$2" "$PERFFS" write disk/perf.data filenames <<<"$RENAME"
}

# prepare FORM [SAMPLES]: also makes `wanted`, the capture as a sound save leaves it.
prepare() {
	make_capture "$@"
	cp -R original wanted
	"$PERFFS" write -o nobackup wanted filenames <<<"$RENAME" >/dev/null
}

# assert_whole STATUS: a save that claims success has the new capture; a backup is the original.
assert_whole() {
	if (($1 == 0)) || ! diff -rq disk/perf.data original >/dev/null; then
		diff -r disk/perf.data wanted
		diff -r disk/perf.data.orig original
	fi
	if [[ -e disk/perf.data.orig ]]; then
		diff -r disk/perf.data.orig original
		assert_folder perf.data perf.data.orig
	else
		assert_folder perf.data
	fi
}

# at_each_step FUNCTION: calls it with 1, 2, ... on a fresh capture, until its fault no longer comes.
at_each_step() {
	local step
	for ((step = 1; ; step++)); do
		rm -rf disk/* disk/.[!.]*
		cp -R original disk/perf.data
		echo "step $step"
		"$1" "$step"
		[[ -e fault ]] || break
		tee -a calls <fault
	done
	assert_match calls write
	assert_match calls sync
	assert_match calls rename
}

assert_saved_unsynced() {
	assert_text <(head -n 3 "$MNT/last-save" | sed "s|$PWD/||") <<-END
		saved: filenames to disk/perf.data
		warning: the new capture is in place, but may not survive a crash: cannot sync its folder: Input/output error
		renamed $RENAME
	END
}

fail_in_mount() {
	local status=0
	mount_with_fault error "$1"
	save || status=$?
	assert_whole "$status"
	if ((status != 0)); then
		assert_match syslog 'perf.data: filenames: .*Input/output error'
	fi
	# The last step, the sync of the folder, comes too late to go back.
	if grep -q 'the new capture is in place' "$MNT/last-save"; then
		((status != 0))
		assert_saved_unsynced
		assert_whole 0
		on_disk filenames | cmp - "$MNT/filenames"
		sed -i s,libc,libd, "$MNT/filenames"
		assert_names /app/server /lib/libd.so /somewhere/else/plugin.so
		assert_folder perf.data perf.data.orig
	elif ((status != 0)); then
		assert_match "$MNT/last-save" '^refused: filenames: .*Input/output error'
		assert_untouched
		on_disk filenames | cmp - "$MNT/filenames"
		save
		assert_whole 0
	fi
	unmount_perffs
}

@test "a failing write, fsync or rename at each step is reported, and the next save works" {
	prepare file 20000
	at_each_step fail_in_mount
}

@test "the same for a directory capture" {
	prepare directory
	at_each_step fail_in_mount
}

fail_rename_in_mount() {
	local status=0
	mount_with_fault error "$1"
	sed -i s,/app/plugin,/somewhere/else/plugin, "$MNT/filenames" || status=$?
	assert_whole "$status"
	if cmp -s disk/perf.data original; then
		assert_match "$MNT/last-save" '^refused: filenames: .*Input/output error'
	elif ((status != 0)); then
		assert_saved_unsynced
		touch unsynced
	fi
	unmount_perffs
}

@test "last-save says refused only if the capture is as it was, also for a save by rename" {
	prepare file
	at_each_step fail_rename_in_mount
	[[ -e unsynced ]]
}

kill_daemon() {
	local status=0
	mount_with_fault kill "$1"
	save || status=$?
	unmount_perffs || true
	assert_whole_after_kill "$status"
}

# Linux cannot rename a file that has no name, so a kill between link and rename leaves a copy, which the next save clears.
assert_whole_after_kill() {
	if [[ -n $(find disk -mindepth 1 -maxdepth 1 -name '.*') ]]; then
		diff -rq disk/perf.data original || diff -r disk/perf.data wanted
		"$PERFFS" write -o nobackup disk/perf.data buildids <<<"$NEW_ID /app/server"
		assert_prints find disk -mindepth 1 -maxdepth 1 -name '.*' </dev/null
	else
		assert_whole "$1"
	fi
}

@test "SIGKILL at each step" {
	prepare file 20000
	at_each_step kill_daemon
}

kill_command() {
	local status=0
	write_with_fault kill "$1" || status=$?
	assert_whole_after_kill "$status"
}

@test "SIGKILL at each step of perffs write on a directory capture" {
	prepare directory
	at_each_step kill_command
}

@test "a mount that may save clears what a crash has left, and a read-only one does not" {
	for form in file directory; do
		rm -rf disk original
		make_capture "$form"
		cp -R original disk/.perf.data.perffs-new
		mount_perffs disk/perf.data ro
		assert_folder .perf.data.perffs-new perf.data
		mount_perffs disk/perf.data
		assert_untouched
	done
}

# pause_at_rename CAPTURE: starts a save, and returns when the new file has its temporary name.
pause_at_rename() {
	local step
	for ((step = 1; ; step++)); do
		cp original "$1"
		with_fault error "$step" "$PERFFS" write -o nobackup "$1" filenames <<<"$RENAME" || true
		! grep -q rename fault || break
		[[ -e fault ]]
	done
	rm fault
	with_fault pause "$step" "$PERFFS" write -o nobackup "$1" filenames <<<"$RENAME" 3>&- &
	wait_until test -e fault
}

@test "a mount leaves the temporary file of a save that is under way" {
	prepare file
	pause_at_rename disk/perf.data
	saver=$!
	(sleep 0.3 && rm fault) 3>&- &
	mount_perffs disk/perf.data
	wait "$saver"
	cmp disk/perf.data wanted
}

@test "captures whose long names start alike do not share a temporary file" {
	prepare file
	long=disk/$(printf '%0230d' 0)
	cp original "$long.b"
	pause_at_rename "$long.a"
	"$PERFFS" write -o nobackup "$long.b" filenames <<<'/app/server -> /b'
	rm fault
	wait $!
	cmp "$long.a" wanted
}

@test "a directory capture with a mount in it is not replaced, which would empty that mount" {
	need_mount_namespace
	make_capture directory
	mkdir disk/perf.data/binaries precious
	echo precious >precious/file
	RENAME=$RENAME unshare --mount bash -ec '
		mount --bind precious disk/perf.data/binaries
		! "$PERFFS" write disk/perf.data filenames <<<"$RENAME" 2>errors'
	assert_text precious/file <<<precious
	assert_match errors 'binaries is a mount point'
	rmdir disk/perf.data/binaries
	assert_untouched
}

# on_small_disk SCRIPT: disk/ is a tmpfs with room for one capture, in a private mount namespace.
on_small_disk() {
	need_mount_namespace
	prepare file 20000
	export -f save
	RENAME=$RENAME MNT=$PWD/mnt unshare --mount bash -ec '
		mount -t tmpfs -o size=$(($(stat -c %s original) * 3 / 2)) tmpfs disk
		cp original disk/perf.data
		trap "fusermount3 -u mnt" EXIT
		'"$1" 3>&-
}

@test "a full disk fails the save, which works once there is room" {
	on_small_disk '
		"$PERFFS" disk/perf.data mnt
		save 2>errors || cat mnt/last-save >report
		cmp disk/perf.data original
		ls -A disk >listing
		mount -o remount,size=10m disk
		save
		cmp disk/perf.data wanted'
	assert_match errors 'No space left on device'
	assert_match report '^refused: filenames: .*No space left on device'
	assert_text listing <<<perf.data
}

@test "on a read-only disk the mount is read-only, and says why" {
	on_small_disk '
		mount -o remount,ro disk
		"$PERFFS" disk/perf.data mnt
		save 2>errors || cat mnt/last-save >report'
	assert_match errors 'Read-only file system'
	assert_match report '^read-only: .*output='
}

@test "a disk that turns read-only under the mount fails even a shell's echo" {
	on_small_disk '
		"$PERFFS" disk/perf.data mnt
		mount -o remount,ro disk
		echo "$RENAME" >>mnt/filenames || cat mnt/last-save >report'
	assert_match report '^refused: filenames: '
}

@test "a capture that was replaced, changed or deleted on disk is not saved over" {
	for change in 'cp original other && mv other disk/perf.data' 'echo more >>disk/perf.data' 'rm disk/perf.data'; do
		mount_new_capture
		bash -c "$change"
		cp -R disk expected
		refused 'filenames: ' bash -c 'echo "$1" >>"$0"' "$MNT/filenames" "$RENAME"
		refused 'filenames: ' sed -i s,/app/,/one/, "$MNT/filenames"
		diff -r disk expected
		rm -r disk expected
	done
}

@test "a capture that perf is still recording is not saved" {
	need_perf_record
	mkdir disk
	mkfifo stop
	perf record -q -N --no-bpf-event -e cpu-clock:u -o disk/perf.data -- sh -c 'touch started; cat stop' 3>&- &
	recorder=$!
	wait_until test -e started
	run "$PERFFS" write disk/perf.data buildids <<<"$NEW_ID /app/server"
	: >stop
	wait "$recorder"
	assert_equal "$status" 1
	[[ $output == *record* ]]
	assert_folder perf.data
}

@test "of two mounts that save at once, one is refused" {
	prepare file
	for step in 1 2 3 4 5; do
		rm -f disk/*
		cp original disk/perf.data
		mount_perffs disk/perf.data
		other=$MNT
		mount_with_fault pause "$step"
		save 3>&- &
		first=$!
		wait_until test -e fault
		sed -i s,libc,libd, "$other/filenames" 3>&- &
		second=$!
		sleep 0.1
		rm fault
		winners=
		! wait "$first" || winners+=/somewhere/else/plugin.so
		! wait "$second" || winners+=/lib/libd.so
		assert_equal "$(on_disk filenames | grep -e somewhere -e libd)" "$winners"
		[[ -n $winners ]]
		cmp disk/perf.data.orig original
		assert_folder perf.data perf.data.orig
	done
}

@test "Ctrl-C ends a save in the mount" {
	prepare file 20000
	mount_with_fault pause 1
	env --default-signal=INT sed -i s,/app/,/one/, "$MNT/filenames" 3>&- &
	wait_until test -e fault
	kill -INT $!
	sleep 0.1
	rm fault
	wait $! || true
	assert_match "$MNT/last-save" '^refused: '
	assert_untouched
}

@test "a signal that the writer handles does not end its save" {
	prepare file 20000
	mount_with_fault pause 1
	FAULT_MARK=$PWD/fault RENAME=$RENAME python <<'PY'
signal.signal(signal.SIGWINCH, lambda *_: None)
def disturb():
    while not os.path.exists(os.environ["FAULT_MARK"]):
        time.sleep(0.01)
    signal.pthread_kill(threading.main_thread().ident, signal.SIGWINCH)
    time.sleep(0.1)
    os.unlink(os.environ["FAULT_MARK"])
threading.Thread(target=disturb).start()
with open("filenames", "a") as f:
    f.write(os.environ["RENAME"])
PY
	assert_whole 0
}

@test "SIGTERM during a save ends the mount and leaves nothing behind" {
	prepare file 20000
	mount_with_fault pause 1
	save 3>&- &
	wait_until test -e fault
	kill -TERM "$(daemon_pids "$MNT")"
	sleep 0.1
	rm fault
	status=0
	wait $! || status=$?
	wait_until daemon_is_gone "$MNT"
	assert_whole "$status"
}

@test "perffs write shows progress on a terminal once it takes long" {
	need script
	prepare file 60000
	export RENAME
	command='echo "$RENAME" | "$PERFFS" write disk/perf.data filenames'
	with_fault pause 1 script -qec "$command" /dev/null </dev/null >slow 3>&- &
	wait_until test -e fault
	sleep 0.6
	rm fault
	wait $!
	assert_match slow 'saving: +[0-9]+% of [0-9]+ MB'
	assert_whole 0
}
