#!/usr/bin/env bats
# Starting and ending a mount.
# shellcheck disable=SC2016 # The quoted scripts expand their variables inside the namespace.

load ../helpers

# start_in_foreground: sets $DAEMON. A script's background jobs would otherwise ignore SIGINT.
start_in_foreground() {
	new_mountpoint
	env --default-signal=INT "$PERFFS" -f "$DEMO" "$MNT" 3>&- &
	DAEMON=$!
	wait_until test -e "$MNT/header"
}

# in_namespace SCRIPT: runs it in a private mount namespace, in a folder that any user can reach.
# The folder holds ./perffs and perf.data; as_nobody runs a command as an ordinary user.
in_namespace() {
	need_fuse
	((EUID == 0)) || skip "only root can make a mount namespace and change user"
	local folder result=0
	folder=$(mktemp -d)
	FOLDER=$folder unshare --mount bash -ec '
		mount -t tmpfs -o mode=1777 tmpfs "$FOLDER"
		cd "$FOLDER"
		install -m 755 "$PERFFS" perffs
		install -m 644 "$DEMO" perf.data
		as_nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
		private_fuse_device() { mknod -m "$1" fuse c 10 229 && mount --bind fuse /dev/fuse; }
		'"$1" 3>&- || result=$?
	rmdir "$folder"
	return "$result"
}

@test "the tree answers as soon as the command returns" {
	mount_perffs "$DEMO"
	assert_line "$MNT/header" 'form: file'
	for name in README header summary problems buildids filenames attrs/0 records/sample.txt jsonl/sample.jsonl; do
		[[ -f $MNT/$name ]]
	done
	grep -F " $MNT fuse.perffs " /proc/mounts
}

@test "the command's output ends when it returns" {
	new_mountpoint
	output=$(timeout 20 "$PERFFS" "$DEMO" "$MNT" 2>&1 3>&- | timeout 20 cat)
	[[ -z $output ]]
	is_mounted "$MNT"
}

@test "a missing mount point is created, and removed at unmount" {
	mount_perffs "$DEMO"
	unmount_perffs
	[[ ! -e $MNT ]]
}

@test "a mount point that was there stays" {
	new_mountpoint
	mkdir "$MNT"
	"$PERFFS" "$DEMO" "$MNT" 3>&-
	unmount_perffs
	[[ -d $MNT ]]
}

@test "relative paths, and commas and spaces in them, work" {
	new_mountpoint
	cp "$DEMO" 'a,b c\d.data'
	"$PERFFS" 'a,b c\d.data' "${MNT##*/}" 3>&-
	assert_equal "$(wc -l <"$MNT/records/sample.txt")" 197
	fusermount3 -u "$MNT"
	wait_until test ! -e "$MNT"
}

@test "a bad mount point is named" {
	need_fuse
	touch file
	assert_refusal 1 'file.*directory' "$PERFFS" "$DEMO" file
	assert_refusal 1 'no/such/parent' "$PERFFS" "$DEMO" no/such/parent
}

@test "a capture from standard input or a FIFO mounts" {
	mount_perffs - < <(cat "$DEMO")
	assert_equal "$(wc -l <"$MNT/records/sample.txt")" 197
	mkfifo fifo
	cat "$DEMO" >fifo 3>&- &
	mount_perffs fifo
	assert_equal "$(wc -l <"$MNT/records/sample.txt")" 197
}

@test "fusermount3 -u ends the daemon with status 0" {
	start_in_foreground
	fusermount3 -u "$MNT"
	wait "$DAEMON"
	[[ ! -e $MNT ]]
}

@test "umount ends the daemon" {
	((EUID == 0)) || skip "umount needs root"
	start_in_foreground
	umount "$MNT"
	wait "$DAEMON"
	[[ ! -e $MNT ]]
}

@test "SIGINT and SIGTERM unmount, even with a file open" {
	for signal in INT TERM; do
		start_in_foreground
		exec {held}<"$MNT/records/sample.txt"
		kill -s "$signal" "$DAEMON"
		wait "$DAEMON"
		exec {held}<&-
		is_unmounted "$MNT"
		[[ ! -e $MNT ]]
	done
}

@test "a killed daemon leaves no mount behind" {
	((EUID == 0)) || skip "fusermount3 3.14 clears only root's mounts"
	mount_perffs "$DEMO"
	kill -KILL "$(daemon_pids "$MNT")"
	wait_until is_unmounted "$MNT"
}

@test "views cannot be changed" {
	cp "$DEMO" perf.data
	mount_perffs perf.data
	run ! tee "$MNT/header" <<<x
	run ! truncate -s 0 "$MNT/records/sample.txt"
	run ! rm "$MNT/records/sample.txt"
	run ! mkdir "$MNT/records/new"
	assert_equal "$(wc -l <"$MNT/records/sample.txt")" 197
	cmp perf.data "$DEMO"
}

@test "a deleted capture stays readable" {
	cp "$DEMO" perf.data
	mount_perffs perf.data
	rm perf.data
	assert_equal "$(wc -l <"$MNT/records/sample.txt")" 197
}

@test "an ordinary user can mount" {
	in_namespace '
		private_fuse_device 666
		as_nobody ./perffs perf.data mnt
		trap "as_nobody fusermount3 -u mnt" EXIT
		as_nobody head -n 1 mnt/header
		as_nobody stat -c %u mnt/header' >out.txt
	assert_text out.txt <<<$'form: file\n65534'
}

@test "mount -t fuse.perffs works" {
	in_namespace '
		mount --bind . /usr/local/bin
		mount -t fuse.perffs -o ro,sizes=lazy "$PWD/perf.data" "$(mktemp -d -p . mnt.XXX)"
		trap "umount mnt.*" EXIT
		cat mnt.*/header' >out.txt
	assert_line out.txt 'form: file'
}

@test "where /dev/fuse is closed, the message says so and points to perffs cat" {
	in_namespace true
	assert_refusal 1 '/dev/fuse.*perffs cat' in_namespace 'private_fuse_device 600; as_nobody ./perffs perf.data mnt'
}

@test "where /dev/fuse is missing, the message says so and perffs cat works" {
	in_namespace true
	assert_refusal 1 '/dev/fuse.*perffs cat' in_namespace 'mount -t tmpfs tmpfs /dev; ./perffs perf.data mnt'
	in_namespace 'mount -t tmpfs tmpfs /dev; ./perffs cat perf.data header' >out.txt
	assert_line out.txt 'form: file'
}

@test "where fusermount3 cannot be run, the message says so and points to perffs cat" {
	in_namespace true
	assert_refusal 1 'fusermount3.*perffs cat' in_namespace '
		private_fuse_device 666
		mount --bind perf.data "$(command -v fusermount3)"
		as_nobody ./perffs perf.data mnt'
}

@test "a symfs= that is no folder is refused with its cause" {
	new_mountpoint
	touch file
	assert_refusal 1 'symfs=file: Not a directory' "$PERFFS" -o symfs=file "$DEMO" "$MNT"
	assert_refusal 1 'symfs=absent: No such file' "$PERFFS" -o symfs=absent "$DEMO" "$MNT"
	assert_refusal 1 'symfs=file: Not a directory' "$PERFFS" cat -o symfs=file "$DEMO" header
	is_unmounted "$MNT"
}
